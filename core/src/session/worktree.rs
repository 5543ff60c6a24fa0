//! A checkout of its own for work that runs beside other work. They live in the data directory.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use parking_lot::Mutex;

use crate::{
    Context, Error, Home, Result,
    digest::sha256,
    git::{Git, argument},
    model::Ticket,
};

/// git fails when it lists worktrees while another is half made, and several sessions start at once.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Worktree {
    pub path: PathBuf,
    /// Empty when no branch is checked out, as in the middle of a rebase.
    pub branch: String,
}

/// Something that exists in a worktree and nowhere else.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Risk {
    Unsaved(Vec<String>),
    Untracked(Vec<String>),
    /// Notes and settings are often ignored by git, and we cannot tell them from build output.
    Ignored(Vec<String>),
    /// Files whose changes git was told to overlook.
    Overlooked(Vec<String>),
    /// How many commits are on no remote and no other branch.
    Unpushed(usize),
}

impl fmt::Display for Risk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NAMED: usize = 3;
        let (what, paths) = match self {
            Self::Unpushed(1) => return f.write_str("1 commit that is not pushed"),
            Self::Unpushed(count) => return write!(f, "{count} commits that are not pushed"),
            Self::Unsaved(paths) => ("uncommitted changes", paths),
            Self::Untracked(paths) => ("untracked files", paths),
            Self::Ignored(paths) => ("ignored files", paths),
            Self::Overlooked(paths) => ("files that git does not check for changes", paths),
        };
        write!(f, "{what} ({}", paths[..paths.len().min(NAMED)].join(", "))?;
        if paths.len() > NAMED { write!(f, " and {} more)", paths.len() - NAMED) } else { f.write_str(")") }
    }
}

impl Worktree {
    /// The place in this worktree that matches `git`'s folder, which may be below its repository's top.
    pub fn folder_for(&self, git: &Git) -> Result<PathBuf> {
        let inside: PathBuf =
            self.path.join(git.text(["rev-parse", "--show-prefix"])?).components().collect();
        Ok(if inside.is_dir() { inside } else { self.path.clone() })
    }
}

/// `research/<number>-<slug>`.
pub fn research_branch(ticket: &Ticket) -> String {
    format!("research/{}", slug(&format!("{} {}", ticket.id, ticket.title)))
}

fn slug(text: &str) -> String {
    let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let short: String = words.join("-").to_lowercase().chars().take(48).collect();
    short.trim_end_matches('-').to_owned()
}

/// Checks `branch` out, starting it at the folder's current commit if it is new. Asked again, it
/// gives the same worktree with whatever is in it.
pub fn create(git: &Git, home: &Home, branch: &str) -> Result<Worktree> {
    let reference = format!("refs/heads/{branch}");
    if branch.starts_with('-') || git.run(["check-ref-format", &reference]).is_err() {
        return Err(Error::usage(format!("{branch:?} cannot be the name of a git branch.")));
    }
    let repository = common_folder(git)?;
    let _turn = ONE_AT_A_TIME.lock();
    let known = list(git, home)?;
    let is_known = |path: &Path| known.iter().any(|known| known.path == path);
    let path = match known.iter().find(|known| known.branch == branch) {
        // Its name tells of where the repository was when it was made.
        Some(known) => known.path.clone(),
        None => {
            let (root, mut digest) = (root(home)?, sha256(format!("{repository}\0{branch}")));
            loop {
                let path = root.join(format!("{}-{}", slug(branch), &digest[..8]));
                // Otherwise an earlier repository in the same place has left it.
                if is_known(&path) || !path.exists() {
                    break path;
                }
                digest = sha256(digest);
            }
        }
    };
    let worktree = Worktree { path, branch: branch.to_owned() };
    let path = argument(&worktree.path)?;
    if worktree.path.exists() {
        reconnect(git, &worktree, &repository)?;
    } else {
        if is_known(&worktree.path) {
            git.run(["worktree", "remove", path])?;
        }
        add(git, path, branch)?;
    }
    // Apart from the `add`, since the configuration that applies inside it may name other filters.
    // The index is written last, so a checkout that was cut short is done again.
    let inside = git.at(&worktree.path)?;
    if !worktree.path.join(inside.text(["rev-parse", "--git-path", "index"])?).exists() {
        inside.run(["reset", "--hard", "--quiet"])?;
    }
    Ok(worktree)
}

fn common_folder(git: &Git) -> Result<String> {
    git.text(["rev-parse", "--path-format=absolute", "--git-common-dir"])
}

/// A worktree names its repository by path, so it loses one that moves. A copy lists it too, but may not have it.
fn reconnect(git: &Git, worktree: &Worktree, repository: &str) -> Result<()> {
    match git.at(&worktree.path).and_then(|inside| common_folder(&inside)) {
        Ok(owner) if dunce::canonicalize(&owner).ok() == dunce::canonicalize(repository).ok() => Ok(()),
        Ok(owner) => Err(Error::failed(format!(
            "{} is checked out in {}, which belongs to {owner}.",
            worktree.branch,
            worktree.path.display()
        ))
        .hint("Carry on in that repository, or remove the worktree there.")),
        Err(_) => git.run(["worktree", "repair"]).map(drop),
    }
}

fn add(git: &Git, path: &str, branch: &str) -> Result<Vec<u8>> {
    let exists = |name: &str| git.run(["rev-parse", "--verify", "--quiet", name]).is_ok();
    if exists(&format!("refs/heads/{branch}")) {
        git.run(["worktree", "add", "--no-checkout", path, branch])
    } else if exists("HEAD") {
        git.run(["worktree", "add", "--no-checkout", "-b", branch, path, "HEAD"])
    } else {
        Err(Error::failed("This repository has no commit yet, so it cannot have a worktree.")
            .hint("Make a first commit, then start again."))
    }
}

/// The worktrees of this repository that we made. The operator's own are not ours to list or remove.
pub fn list(git: &Git, home: &Home) -> Result<Vec<Worktree>> {
    let root = root(home)?;
    let all = registered(git)?.into_iter().map(|(worktree, _)| worktree);
    Ok(all.filter(|worktree| worktree.path.starts_with(&root)).collect())
}

/// What removing it would lose. Empty means nothing.
pub fn at_risk(git: &Git, worktree: &Worktree) -> Result<Vec<Risk>> {
    let (now, head) =
        registered(git)?.into_iter().find(|(known, _)| known.path == worktree.path).ok_or_else(|| {
            Error::failed(format!("{} is not a worktree of this repository.", worktree.path.display()))
        })?;
    let mut risks = if now.path.exists() { files_at_risk(&git.at(&now.path)?)? } else { vec![] };
    let own = format!("--exclude={}", now.branch);
    let count = git.text(["rev-list", "--count", &head, "--not", "--remotes", &own, "--branches"])?;
    match count.parse().context(|| "Could not count unpushed commits")? {
        0 => {}
        count => risks.push(Risk::Unpushed(count)),
    }
    Ok(risks)
}

/// Removes the checkout and keeps its branch. Refuses when anything would be lost.
pub fn remove(git: &Git, worktree: &Worktree) -> Result<()> {
    let _turn = ONE_AT_A_TIME.lock();
    let risks: Vec<String> = at_risk(git, worktree)?.iter().map(Risk::to_string).collect();
    if !risks.is_empty() {
        return Err(Error::failed(format!("The worktree was kept: it holds {}.", risks.join("; ")))
            .hint(format!("Commit and push that, or delete it, in {}.", worktree.path.display())));
    }
    // Never forced: git looks once more, and also refuses a locked worktree or one with submodules.
    let guarded = if worktree.path.exists() { &git.clone().guarding(git.at(&worktree.path)?) } else { git };
    guarded.run(["worktree", "remove", argument(&worktree.path)?]).map(drop)
}

fn files_at_risk(inside: &Git) -> Result<Vec<Risk>> {
    let status = inside.text([
        "status",
        "--porcelain",
        "-z",
        "--no-renames",
        "--untracked-files=normal",
        "--ignored",
        "--ignore-submodules=dirty",
    ])?;
    let (mut unsaved, mut untracked, mut ignored) = (vec![], vec![], vec![]);
    for (code, path) in status.split('\0').filter_map(|entry| entry.split_at_checked(3)) {
        match code {
            "?? " => untracked.push(path.to_owned()),
            "!! " => ignored.push(path.to_owned()),
            _ => unsaved.push(path.to_owned()),
        }
    }
    let index = inside.text(["ls-files", "-v", "-z"])?;
    let overlooked = (index.split('\0').filter_map(|entry| entry.split_at_checked(2)))
        .filter(|(tag, path)| matches!(*tag, "h " | "S " | "s ") && inside.folder().join(path).exists())
        .map(|(_, path)| path.to_owned())
        .collect();
    let some = |paths: Vec<String>, risk: fn(Vec<String>) -> Risk| (!paths.is_empty()).then(|| risk(paths));
    let risks = [
        some(unsaved, Risk::Unsaved),
        some(untracked, Risk::Untracked),
        some(ignored, Risk::Ignored),
        some(overlooked, Risk::Overlooked),
    ];
    Ok(risks.into_iter().flatten().collect())
}

/// Every worktree of the repository, with its commit.
fn registered(git: &Git) -> Result<Vec<(Worktree, String)>> {
    let listing = git.text(["worktree", "list", "--porcelain"])?;
    let read = |entry: &str| {
        let field = |name| entry.lines().find_map(|line| line.strip_prefix(name));
        let path = Path::new(field("worktree ")?).components().collect();
        let branch = field("branch refs/heads/").unwrap_or_default().to_owned();
        Some((Worktree { path, branch }, field("HEAD ")?.to_owned()))
    };
    Ok(listing.split("\n\n").filter_map(read).collect())
}

/// With links resolved, as git reports it.
fn root(home: &Home) -> Result<PathBuf> {
    let root = home.folder("worktrees")?;
    dunce::canonicalize(&root).context(|| format!("Could not use {}", root.display()))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::git::testing::{Repository, commit, plain};

    fn set_up() -> (Repository, Home, Worktree) {
        let repository = Repository::new();
        let home = Home::at(&repository.root.path().join("data")).unwrap();
        let worktree = create(&repository.git(), &home, "research/7-which-store").unwrap();
        (repository, home, worktree)
    }

    #[test]
    fn a_clean_worktree_is_listed_reused_and_removed() {
        let (repository, home, worktree) = set_up();
        let git = repository.git();
        plain(&repository.path, &["worktree", "add", "-q", "../theirs"]);
        assert_eq!(fs::read_to_string(worktree.path.join("notes.txt")).unwrap().trim(), "one");
        assert_eq!(create(&git, &home, &worktree.branch).unwrap(), worktree);
        assert_eq!(list(&git, &home).unwrap(), std::slice::from_ref(&worktree));
        remove(&git, &worktree).unwrap();
        assert!(!worktree.path.exists());
        assert_eq!(list(&git, &home).unwrap(), []);
    }

    #[test]
    fn work_that_exists_nowhere_else_is_never_removed() {
        type Work = fn(&Path);
        fn write(folder: &Path, name: &str) {
            fs::write(folder.join(name), "findings\n").unwrap();
        }
        let named = |name: &str| vec![name.to_owned()];
        let cases: [(Work, Risk); 7] = [
            (|at| write(at, "notes.txt"), Risk::Unsaved(named("notes.txt"))),
            (
                |at| {
                    write(at, "new.md");
                    plain(at, &["add", "new.md"]);
                },
                Risk::Unsaved(named("new.md")),
            ),
            (
                |at| {
                    plain(at, &["config", "status.showUntrackedFiles", "no"]);
                    write(at, "new é.md");
                },
                Risk::Untracked(named("new é.md")),
            ),
            (|at| fs::write(at.join(".gitignore"), "*\n").unwrap(), Risk::Ignored(named(".gitignore"))),
            (
                |at| {
                    plain(at, &["update-index", "--assume-unchanged", "notes.txt"]);
                    write(at, "notes.txt");
                },
                Risk::Overlooked(named("notes.txt")),
            ),
            (
                |at| {
                    write(at, "new.md");
                    commit(at);
                },
                Risk::Unpushed(1),
            ),
            (
                |at| {
                    plain(at, &["checkout", "-q", "--detach"]);
                    write(at, "new.md");
                    commit(at);
                },
                Risk::Unpushed(1),
            ),
        ];
        for (work, risk) in cases {
            let (repository, _home, worktree) = set_up();
            work(&worktree.path);
            assert_eq!(at_risk(&repository.git(), &worktree).unwrap(), std::slice::from_ref(&risk));
            let refusal = remove(&repository.git(), &worktree).unwrap_err();
            assert!(refusal.message.contains(&risk.to_string()), "{refusal}");
            assert!(worktree.path.join("notes.txt").exists());
        }
    }

    #[test]
    fn pushed_work_may_go_and_comes_back_with_its_branch() {
        let (repository, home, worktree) = set_up();
        plain(&repository.path, &["init", "-q", "--bare", "../remote.git"]);
        let remote = repository.root.path().join("remote.git");
        plain(&repository.path, &["remote", "add", "origin", remote.to_str().unwrap()]);
        fs::write(worktree.path.join("new.md"), "findings\n").unwrap();
        commit(&worktree.path);
        plain(&worktree.path, &["push", "-q", "origin", "HEAD"]);
        remove(&repository.git(), &worktree).unwrap();
        assert!(create(&repository.git(), &home, &worktree.branch).unwrap().path.join("new.md").exists());
    }

    #[test]
    fn a_worktree_deleted_by_hand_is_made_again() {
        let (repository, home, worktree) = set_up();
        fs::remove_dir_all(&worktree.path).unwrap();
        assert!(create(&repository.git(), &home, &worktree.branch).unwrap().path.join("notes.txt").exists());
    }

    #[test]
    fn a_worktree_follows_its_repository_with_the_work_in_it() {
        for is_repaired in [true, false] {
            let (mut repository, home, worktree) = set_up();
            fs::write(worktree.path.join("new.md"), "findings").unwrap();
            let moved = repository.path.with_file_name("moved");
            fs::rename(std::mem::replace(&mut repository.path, moved), &repository.path).unwrap();
            if is_repaired {
                plain(&repository.path, &["worktree", "repair"]);
            }
            assert_eq!(create(&repository.git(), &home, &worktree.branch).unwrap(), worktree);
            assert_eq!(
                at_risk(&repository.git(), &worktree).unwrap(),
                [Risk::Untracked(vec!["new.md".into()])]
            );
        }
    }

    #[test]
    fn a_new_clone_in_the_same_place_leaves_the_old_ones_worktree_alone() {
        let (repository, home, old) = set_up();
        fs::remove_dir_all(repository.path.join(".git")).unwrap();
        plain(&repository.path, &["init", "-q"]);
        commit(&repository.path);
        let new = create(&repository.git(), &home, &old.branch).unwrap();
        assert!(new.path != old.path && old.path.join("notes.txt").exists());
        assert_eq!(create(&repository.git(), &home, &old.branch).unwrap(), new);
    }

    #[cfg(unix)]
    #[test]
    fn a_copy_of_the_repository_does_not_take_its_worktree() {
        let (mut repository, home, worktree) = set_up();
        let copy = repository.path.with_file_name("copy");
        let copied = std::process::Command::new("cp").arg("-R").args([&repository.path, &copy]).status();
        assert!(copied.unwrap().success());
        let link = fs::read(worktree.path.join(".git")).unwrap();
        repository.path = copy;
        assert!(create(&repository.git(), &home, &worktree.branch).is_err());
        assert_eq!(fs::read(worktree.path.join(".git")).unwrap(), link);
    }

    #[test]
    fn a_checkout_that_was_cut_short_is_finished() {
        let (repository, home, worktree) = set_up();
        remove(&repository.git(), &worktree).unwrap();
        add(&repository.git(), worktree.path.to_str().unwrap(), &worktree.branch).unwrap();
        fs::write(worktree.path.join("notes.txt"), "on").unwrap();
        create(&repository.git(), &home, &worktree.branch).unwrap();
        assert_eq!(at_risk(&repository.git(), &worktree).unwrap(), []);

        fs::write(worktree.path.join("notes.txt"), "findings").unwrap();
        create(&repository.git(), &home, &worktree.branch).unwrap();
        assert_eq!(fs::read_to_string(worktree.path.join("notes.txt")).unwrap(), "findings");
    }

    #[test]
    fn any_title_gives_a_branch_and_a_bad_branch_is_refused() {
        let (repository, home, _) = set_up();
        assert_eq!(slug("7 --force \"$(x)\" @{1}.. Café?"), "7-force-x-1-café");
        for branch in ["--force", "a..b", ""] {
            assert!(create(&repository.git(), &home, branch).unwrap_err().message.contains("cannot be"));
        }
    }
}
