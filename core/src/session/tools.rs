//! Handing our tools to a session, as far as its folder's setting allows.

use std::path::Path;

use super::{Record, launch::Launch};
use crate::{
    Result,
    agent::{Agent, LaunchPlan},
    model::TicketId,
    store::Store,
    tools::{Access, Change, Grant, Owner, Subject},
};

impl Launch<'_> {
    pub(super) fn add_tools(&self, record: &Record, agent: &Agent, plan: &mut LaunchPlan) -> Result<()> {
        if record.tools == Access::Off {
            return Ok(());
        }
        let owner = record.id.to_string();
        if self.store.control(&owner)?.access < record.tools {
            self.store.change_control(&owner, Change::Restart)?;
        }
        let mut grant = Grant::new(Owner::session(owner), record.cwd(), record.tools);
        // By its file or URL, which stays the same when tickets are renumbered.
        let ticket = record.ticket.as_ref().map(|ticket| TicketId(ticket.source.as_str().to_owned()));
        grant.subject = Subject { folder: record.folder.clone(), map: record.map_id().cloned(), ticket };
        grant.server(self.store.home(), self.environment)?.attach(agent, plan)
    }
}

/// Takes from a folder's sessions, in every window, what its setting no longer allows.
pub fn limit_tools(store: &Store, folder: &Path, most: Access) -> Result<()> {
    let sessions = store.unfinished_sessions()?;
    let mut over = sessions.iter().filter(|record| record.folder == folder && record.tools > most);
    over.try_for_each(|record| store.change_control(&record.id.to_string(), Change::Limit(most)).map(drop))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Home, agent::prompt::Verb};

    #[test]
    fn turning_the_setting_down_narrows_that_folders_sessions_and_restores_none() {
        let data = tempfile::tempdir().unwrap();
        let store = Store::open(&Home::at(data.path()).unwrap()).unwrap();
        let [running, revoked, elsewhere] = ["here", "here", "there"].map(|folder| {
            let record = Record { tools: Access::Commands, ..Record::new(Path::new(folder), Verb::Ask) };
            store.save_session(&record).unwrap();
            record.id.to_string()
        });
        store.change_control(&revoked, Change::Permit(Access::Off)).unwrap();
        limit_tools(&store, Path::new("here"), Access::Read).unwrap();
        let left = [running, revoked, elsewhere].map(|owner| store.control(&owner).unwrap().access);
        assert_eq!(left, [Access::Read, Access::Off, Access::Commands]);
    }
}
