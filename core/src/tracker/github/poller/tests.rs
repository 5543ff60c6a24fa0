use proptest::prelude::*;

use super::*;
use crate::{
    model::{MapId, testing::seeded},
    tracker::Failure,
};

fn at(seconds: i64) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + seconds).unwrap()
}

fn live() -> Attention {
    Attention { live: vec![MapId("7".into())], ..Attention::default() }
}

fn focused() -> Attention {
    Attention { focused: true, ..Attention::default() }
}

fn setback(kind: FailureKind, wait: Option<i64>) -> Setback {
    Setback { failure: Failure::github(kind, "", ""), wait: wait.map(SignedDuration::from_secs) }
}

fn due(seconds: i64, late: Option<Late>) -> NextRead {
    NextRead::At { time: at(seconds), late }
}

fn after_a_read(remaining: u32, cost: u32) -> Poller {
    let mut poller = Poller::default();
    poller.tick(at(0));
    poller.note_budget(Some(Budget { limit: 5000, remaining, reset_at: at(3000), cost }), at(0));
    poller.finished(None, at(0));
    poller
}

#[test]
fn activity_sets_the_pace_and_a_poke_brings_it_forward() {
    assert_eq!(Poller::default().next(&live()), NextRead::Now);
    let mut poller = after_a_read(5000, 1);
    assert_eq!(poller.next(&live()), due(10, None));
    assert_eq!(poller.next(&focused()), due(60, None));
    assert_eq!(poller.next(&Attention::default()), due(300, None));
    poller.poke(Poke::Session, at(4));
    poller.poke(Poke::Session, at(5));
    assert_eq!(poller.next(&focused()), due(5, None), "a stream of pokes must not put the read off");
}

#[test]
fn the_budget_is_spread_by_the_reported_cost_and_no_poke_skips_it() {
    for (remaining, cost, seconds) in [(1100, 1, 30), (1100, 4, 120), (1003, 4, 3001), (20, 1, 3001)] {
        let mut poller = after_a_read(remaining, cost);
        poller.poke(Poke::Refresh, at(1));
        assert_eq!(poller.next(&live()), due(seconds, Some(Late::Budget)));
    }
}

#[test]
fn back_off_doubles_to_five_minutes_and_only_a_person_clears_it() {
    let mut poller = after_a_read(5000, 1);
    for seconds in [10, 20, 40, 80, 160, 300, 300] {
        poller.finished(Some(&setback(FailureKind::Unreachable, None)), at(0));
        poller.poke(Poke::Session, at(0));
        assert_eq!(poller.next(&live()), due(seconds, Some(Late::BackOff)));
    }
    poller.poke(Poke::Refresh, at(0));
    assert_eq!(poller.next(&live()), due(1, None));
}

#[test]
fn a_rate_limit_is_waited_out_whoever_pokes() {
    for (told, seconds) in [(Some(25), 25), (None, 60)] {
        let mut poller = after_a_read(5000, 1);
        poller.finished(Some(&setback(FailureKind::RateLimited, told)), at(0));
        assert_eq!(poller.next(&focused()), due(60, told.is_none().then_some(Late::RateLimited)));
        poller.poke(Poke::Refresh, at(1));
        assert_eq!(poller.next(&live()), due(seconds, Some(Late::RateLimited)));
        assert!(poller.is_limited(at(seconds - 1)) && !poller.is_limited(at(seconds)));
    }
}

#[test]
fn a_refused_sign_in_and_a_missing_map_wait_for_a_poke() {
    for kind in [FailureKind::AuthFailed, FailureKind::MapGone] {
        let mut poller = after_a_read(5000, 1);
        poller.finished(Some(&setback(kind, None)), at(0));
        assert_eq!(poller.next(&focused()), NextRead::WhenPoked);
        poller.poke(Poke::Harvest, at(7));
        assert_eq!(poller.next(&focused()), due(8, None));
    }
}

#[test]
fn a_clock_set_back_lengthens_no_wait() {
    let mut poller = after_a_read(1100, 1);
    poller.tick(at(-86_400));
    assert_eq!(poller.next(&live()), due(30 - 86_400, Some(Late::Budget)));
}

#[derive(Debug, Default)]
struct Day {
    polls: u32,
    inside_reserve: u32,
    /// The longest wait for a poll during which there was a live session and budget to spare.
    longest_needless_wait: i64,
}

/// A day by the second, against an account that `agents` also spend from. It follows the worker: a
/// doubted budget is looked up first, if `looks` allows.
fn simulate(cost: u32, looks: bool, agents: impl Fn(i64) -> u32) -> Day {
    let (mut poller, mut day) = (Poller::default(), Day::default());
    let (mut remaining, mut reset, mut waited) = (5000_u32, 0, 0);
    for second in 0..86_400 {
        if second >= reset {
            (remaining, reset) = (5000, second + 3600);
        }
        remaining = remaining.saturating_sub(agents(second));
        let attention =
            [live(), live(), focused(), live(), Attention::default()][(second / 1700) as usize % 5].clone();
        let now = at(second);
        poller.tick(now);
        if second % 97 == 0 {
            poller.poke(Poke::Refresh, now);
        }
        waited = if attention.live.is_empty() || remaining < 3000 { 0 } else { waited + 1 };
        day.longest_needless_wait = day.longest_needless_wait.max(waited);
        if matches!(poller.next(&attention), NextRead::At { time, .. } if now < time) {
            continue;
        }
        let budget = |remaining| Some(Budget { limit: 5000, remaining, reset_at: at(reset), cost });
        if looks && poller.doubts_budget(now) {
            poller.note_budget(budget(remaining), now);
            if poller.is_in_reserve(now) {
                continue;
            }
        }
        remaining = remaining.saturating_sub(cost);
        day.inside_reserve += u32::from(remaining < RESERVE);
        (day.polls, waited) = (day.polls + 1, 0);
        poller.note_budget(budget(remaining), now);
        poller.finished(None, now);
    }
    day
}

#[test]
fn in_a_day_with_agents_spending_no_poll_is_inside_the_reserve() {
    // Quiet, busy and greedy hours, with bursts.
    let agents = |second: i64| (second / 3600 % 4) as u32 + if second % 611 == 0 { 400 } else { 0 };
    let day = simulate(1, true, agents);
    assert_eq!(day.inside_reserve, 0, "{day:?}");
    assert!(day.polls > 2000 && day.longest_needless_wait <= 10, "{day:?}");
    assert!(simulate(1, false, agents).inside_reserve > 0, "these agents never reach the reserve");
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn nor_at_any_steady_pace_with_bursts(cost in 1..12_u32, each_minute in 0..300_u32, burst in 0..400_u32, every in 300..3000_i64) {
        let agents = |second| if second % 60 == 0 { each_minute } else if second % every == 0 { burst } else { 0 };
        prop_assert_eq!(simulate(cost, true, agents).inside_reserve, 0);
    }
}
