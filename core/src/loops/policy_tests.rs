//! The policy and the fold together, on the `coding-review` template.

use proptest::prelude::*;
use serde_json::json;

use super::{
    catalog::TEMPLATES,
    definition::{Action, Definition, parse},
    effects::{Change, ChangeKind},
    policy::{decide, limit},
    *,
};

struct Walk {
    definition: Definition,
    state: State,
}

impl Walk {
    fn new() -> Self {
        Self {
            definition: parse("coding-review.toml", TEMPLATES[1].1, &|_| Ok(())).unwrap(),
            state: State::default(),
        }
    }

    fn at(&self) -> &str {
        &self.definition.steps[self.state.cursor].id
    }

    fn step(&mut self, passes: bool, failure: Option<Cause>, changed: &[&str]) -> Decision {
        let step = &self.definition.steps[self.state.cursor];
        if matches!(step.action, Action::Ask(_)) {
            self.state.apply(&self.definition, &Event::Waiting(Cause::Question.because("?")));
            return Decision::Continue;
        }
        let attempt = Attempt {
            output: json!({"exit": i32::from(!passes), "tail": "it broke", "passed": passes, "feedback": "too long", "missing": ["docs"]}),
            failure: failure.map(|cause| cause.because("because")),
            changes: changed
                .iter()
                .map(|&path| Change { path: path.into(), kind: ChangeKind::Added })
                .collect(),
            tokens: Tokens { input: 700_000, ..Tokens::default() },
            millis: 1,
        };
        let decision = decide(step, &self.state, &attempt);
        self.state.apply(&self.definition, &Event::Finished { attempt, decision: decision.clone() });
        decision
    }

    fn pass(&mut self, steps: usize) {
        (0..steps).for_each(|_| drop(self.step(true, None, &[])));
    }

    fn answer(&mut self, answer: Answer) {
        self.state.apply(&self.definition, &Event::Answered(answer));
    }

    fn feedback(&self) -> String {
        self.state.feedback(&self.definition)
    }
}

#[test]
fn a_stray_write_comes_before_any_other_reason_and_a_missing_executor_is_not_retried() {
    for (changed, cause) in [(&["x"][..], Cause::OutOfScope), (&["src/x"], Cause::CouldNotStart)] {
        let mut walk = Walk::new();
        walk.step(true, Some(Cause::CouldNotStart), changed);
        assert_eq!(walk.state.cause(), Some(cause));
    }
}

#[test]
fn passes_are_counted_and_feedback_reaches_the_worker_and_never_the_judge() {
    let mut walk = Walk::new();
    walk.pass(2);
    walk.step(false, None, &[]);
    assert_eq!((walk.at(), walk.state.pass(&walk.definition)), ("work", Some((2, 3))));
    assert!(walk.feedback().ends_with("too long\nMissing: docs"));
    walk.step(true, Some(Cause::Failed), &[]);
    assert!(walk.feedback().contains("too long") && walk.feedback().ends_with("because"));
    walk.pass(2);
    assert_eq!((walk.at(), walk.feedback().as_str()), ("review", ""));
    walk.step(false, None, &[]);
    walk.pass(2);
    walk.step(false, None, &[]);
    assert_eq!(walk.state.cause(), Some(Cause::Exhausted));

    walk.answer(Answer::Retry { note: "be brief".into() });
    assert!(
        walk.at() == "work" && walk.feedback().contains("too long") && walk.feedback().ends_with("be brief")
    );
    walk.pass(4);
    walk.answer(Answer::Accept { note: String::new() });
    assert!(walk.state.passed() && !walk.state.is_clean());
}

#[test]
fn accepting_a_limit_skips_no_step_and_accepting_a_failure_is_no_pass() {
    let mut walk = Walk::new();
    walk.step(true, Some(Cause::Failed), &[]);
    walk.pass(2);
    let reason = limit(&walk.definition, &walk.definition.steps[2], &walk.state).unwrap();
    walk.state.apply(&walk.definition, &Event::Waiting(reason));
    walk.answer(Answer::Accept { note: String::new() });
    assert_eq!(
        (walk.at(), limit(&walk.definition, &walk.definition.steps[2], &walk.state)),
        ("review", None)
    );

    walk.step(true, Some(Cause::CouldNotStart), &[]);
    walk.answer(Answer::Accept { note: String::new() });
    walk.pass(1);
    walk.answer(Answer::Accept { note: String::new() });
    assert!(walk.state.status == Status::Done && !walk.state.passed());
}

#[test]
fn after_a_take_over_checking_resumes_and_the_worker_does_not() {
    let mut walk = Walk::new();
    walk.pass(4);
    walk.answer(Answer::TakeOver);
    walk.answer(Answer::Recheck);
    assert_eq!((walk.at(), walk.state.status), ("test", Status::Running));
}

#[test]
fn rechecking_past_the_works_own_failed_check_is_no_pass() {
    let mut walk = Walk::new();
    walk.definition = parse("research.toml", TEMPLATES[4].1, &|_| Ok(())).unwrap();
    (0..2).for_each(|_| drop(walk.step(true, Some(Cause::Check), &[])));
    walk.answer(Answer::Recheck);
    walk.pass(2);
    walk.answer(Answer::Accept { note: String::new() });
    assert!(walk.state.status == Status::Done && !walk.state.passed());
}

proptest! {
    #![proptest_config(crate::model::testing::seeded(64))]

    #[test]
    fn any_run_comes_to_rest_and_forgets_no_stray_write(script in prop::collection::vec((any::<bool>(), 0..12_u8, 0..4_u8), 1..150)) {
        let (mut walk, mut strayed, mut unattended) = (Walk::new(), false, 0);
        for (passes, mishap, answer) in script {
            match walk.state.status {
                Status::Running => {
                    let strays = mishap == 0 && walk.at() != "accept";
                    walk.step(passes, (mishap % 4 == 0).then_some(Cause::Failed), if strays { &["x"] } else { &[] });
                    prop_assert!(!strays || walk.state.cause() == Some(Cause::OutOfScope));
                    (strayed, unattended) = (strayed || strays, unattended + 1);
                    // Five passes, of two attempts at the work, one test and two at the review; then the question.
                    prop_assert!(unattended <= 5 * 5 + 1);
                }
                Status::NeedsHuman => {
                    let answers = [Answer::Retry { note: "n".into() }, Answer::Accept { note: "".into() }, Answer::TakeOver, Answer::Recheck];
                    walk.answer(answers[usize::from(answer)].clone());
                    unattended = 0;
                }
                Status::Done | Status::Stopped => break,
            }
            prop_assert_eq!(walk.state.strays.contains("x"), strayed);
            prop_assert!(!(strayed && walk.state.passed()));
            prop_assert_eq!(walk.state.reason.is_some(), walk.state.status == Status::NeedsHuman);
        }
    }
}
