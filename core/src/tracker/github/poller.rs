//! Pure: when to read GitHub next. The answer is the latest of three floors: activity, budget and back-off.

use jiff::{SignedDuration, Timestamp};

use super::setback::{LONGEST_WAIT, Setback};
use crate::tracker::{Attention, Budget, FailureKind, Late, NextRead, Poke};

/// Points that polling leaves for the operator's agents.
const RESERVE: u32 = 1000;
/// What agents might spend at a stroke, between two of our reads.
const BURST: u32 = 500;
const AFTER_POKE: SignedDuration = SignedDuration::from_secs(1);
const LIVE: SignedDuration = SignedDuration::from_secs(10);
const FOCUSED: SignedDuration = SignedDuration::from_secs(60);
const UNFOCUSED: SignedDuration = SignedDuration::from_secs(300);
const FIRST_BACK_OFF: SignedDuration = SignedDuration::from_secs(10);
const LONGEST_BACK_OFF: SignedDuration = SignedDuration::from_secs(300);
const FIRST_LIMITED: SignedDuration = SignedDuration::from_secs(60);

#[derive(Clone, Debug, Default)]
pub struct Poller {
    /// When the last read ended, however it went.
    last: Option<Timestamp>,
    poked: Option<Timestamp>,
    /// With the time that GitHub reported it.
    budget: Option<(Budget, Timestamp)>,
    hold: Option<Hold>,
    /// Failures in a row.
    failures: u32,
    /// The latest time seen, for noticing that the clock was set back.
    clock: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Hold {
    Until(Timestamp, Late),
    UntilPoked,
}

impl Poller {
    /// Call before the rest. A clock that was set back takes every deadline with it, so no wait grows.
    pub fn tick(&mut self, now: Timestamp) {
        let Some(back) =
            self.clock.replace(now).map(|seen| seen.duration_since(now)).filter(|back| back.is_positive())
        else {
            return;
        };
        let budget = self.budget.iter_mut().flat_map(|(budget, at)| [&mut budget.reset_at, at]);
        let hold = match &mut self.hold {
            Some(Hold::Until(time, _)) => Some(time),
            _ => None,
        };
        self.last.iter_mut().chain(&mut self.poked).chain(budget).chain(hold).for_each(|time| *time -= back);
    }

    pub fn poke(&mut self, poke: Poke, now: Timestamp) {
        self.poked.get_or_insert(now);
        let lifts = |hold: &mut Hold| match hold {
            Hold::UntilPoked => true,
            Hold::Until(_, late) => *late == Late::BackOff && poke.is_a_persons(),
        };
        if self.hold.take_if(lifts).is_some() {
            self.failures = 0;
        }
    }

    pub fn note_budget(&mut self, budget: Option<Budget>, now: Timestamp) {
        if self.budget.map(|(known, _)| known) != budget {
            self.budget = budget.map(|budget| (budget, now));
        }
    }

    pub fn finished(&mut self, setback: Option<&Setback>, now: Timestamp) {
        (self.last, self.poked) = (Some(now), None);
        let doubled = |first: SignedDuration, longest| (first * (1 << self.failures.min(10))).min(longest);
        self.hold = setback.map(|setback| match setback.failure.kind {
            FailureKind::RateLimited => {
                let wait = setback.wait.unwrap_or(doubled(FIRST_LIMITED, LONGEST_WAIT));
                Hold::Until(now + wait.max(AFTER_POKE), Late::RateLimited)
            }
            FailureKind::AuthFailed | FailureKind::MapGone => Hold::UntilPoked,
            FailureKind::Unreachable | FailureKind::Unreadable | FailureKind::Unbound => {
                Hold::Until(now + doubled(FIRST_BACK_OFF, LONGEST_BACK_OFF), Late::BackOff)
            }
        });
        self.failures = if setback.is_some() { self.failures.saturating_add(1) } else { 0 };
    }

    /// GitHub has told us to stay away, which holds for every kind of request.
    pub fn limited_until(&self) -> Option<Timestamp> {
        if let Some(Hold::Until(time, Late::RateLimited)) = self.hold { Some(time) } else { None }
    }

    pub fn is_limited(&self, now: Timestamp) -> bool {
        self.limited_until().is_some_and(|time| now < time)
    }

    pub fn next(&self, attention: &Attention) -> NextRead {
        let Some(last) = self.last else { return NextRead::Now };
        let interval = match attention {
            Attention { live, .. } if !live.is_empty() => LIVE,
            Attention { focused: true, .. } => FOCUSED,
            _ => UNFOCUSED,
        };
        let activity = self.poked.map_or(last + interval, |poked| (poked + AFTER_POKE).min(last + interval));
        let hold = match self.hold {
            Some(Hold::UntilPoked) => return NextRead::WhenPoked,
            Some(Hold::Until(time, late)) => Some((time, late)),
            None => None,
        };
        let budget = self.budget.map(|(budget, at)| (affordable(budget, at, last), Late::Budget));
        match budget.into_iter().chain(hold).max_by_key(|(time, _)| *time) {
            Some((time, late)) if time > activity || (time == activity && late == Late::RateLimited) => {
                NextRead::At { time, late: Some(late) }
            }
            _ => NextRead::At { time: activity, late: None },
        }
    }

    pub fn is_in_reserve(&self, now: Timestamp) -> bool {
        self.budget.is_some_and(|(budget, _)| now < budget.reset_at && spare(budget) < budget.cost.max(1))
    }

    /// Whether others may have spent the budget down to the reserve since we last heard. If so, it
    /// is looked up, which is free, before a point is spent.
    pub fn doubts_budget(&self, now: Timestamp) -> bool {
        self.budget.is_some_and(|(budget, at)| {
            let into_window = (LONGEST_WAIT - budget.reset_at.duration_since(at)).max(FOCUSED);
            let pace = f64::from(budget.limit.saturating_sub(budget.remaining)) / into_window.as_secs_f64();
            let feared = 2.0 * pace * now.duration_since(at).as_secs_f64() + f64::from(BURST);
            now < budget.reset_at && f64::from(spare(budget)) < feared
        })
    }
}

/// A token with a small allowance, such as a workflow's 1,000, keeps the same share back.
fn spare(budget: Budget) -> u32 {
    budget.remaining.saturating_sub(RESERVE.min(budget.limit / 5))
}

/// Spreads what is above the reserve evenly until the reset.
fn affordable(budget: Budget, reported: Timestamp, last: Timestamp) -> Timestamp {
    match i32::try_from(spare(budget) / budget.cost.max(1)) {
        Ok(0) => budget.reset_at + AFTER_POKE,
        reads => last.min(reported) + budget.reset_at.duration_since(reported) / reads.unwrap_or(i32::MAX),
    }
}

#[cfg(test)]
mod tests;
