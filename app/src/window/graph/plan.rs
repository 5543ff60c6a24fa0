//! Keeps a layout for the map on screen, and makes a new one only when its edges change.

use std::sync::Arc;

use crossbeam_channel::Receiver;
use eframe::egui::{Context, Rect, Vec2, pos2, vec2};
use perseverance_core::model::{
    Map,
    layout::{CARD_HEIGHT, CARD_WIDTH, Edge, Layout},
};

/// More tickets and edges than this could cost a frame, so they are laid out on another thread.
const AT_ONCE: usize = 150;

pub struct Plan {
    pub layout: Layout,
    /// Which cycle each ticket is in.
    cycles: Vec<Option<usize>>,
}

impl Plan {
    fn of(map: &Map) -> Option<Self> {
        let mut cycles = vec![None; map.tickets.len()];
        for (cycle, tickets) in map.cycles().into_iter().enumerate() {
            tickets.into_iter().for_each(|at| cycles[at] = Some(cycle));
        }
        Some(Self { layout: Layout::of(map.tickets.len(), &map.edges().collect::<Vec<_>>())?, cycles })
    }

    pub fn size(&self) -> Vec2 {
        vec2(self.layout.size.x, self.layout.size.y)
    }

    pub fn card(&self, at: usize) -> Rect {
        let corner = self.layout.cards[at];
        Rect::from_min_size(pos2(corner.x, corner.y), vec2(CARD_WIDTH, CARD_HEIGHT))
    }

    pub fn is_in_cycle(&self, at: usize) -> bool {
        self.cycles[at].is_some()
    }

    pub fn is_of_cycle(&self, edge: &Edge) -> bool {
        self.is_in_cycle(edge.blocker) && self.cycles[edge.blocker] == self.cycles[edge.ticket]
    }
}

/// A map, and its plan unless it is too tangled to have one.
type Planned = (Arc<Map>, Option<Plan>);

#[derive(Default)]
pub struct Planner {
    current: Option<Planned>,
    coming: Option<Receiver<Planned>>,
}

impl Planner {
    /// While a large map is laid out again, this is the read before.
    pub fn current(&self) -> Option<(&Map, Option<&Plan>)> {
        self.current.as_ref().map(|(map, plan)| (&**map, plan.as_ref()))
    }

    pub fn follow(&mut self, map: &Arc<Map>, ctx: &Context) {
        if let Some(planned) = self.coming.as_ref().and_then(|coming| coming.try_recv().ok()) {
            (self.current, self.coming) = (Some(planned), None);
        }
        match &mut self.current {
            Some((shown, _)) if Arc::ptr_eq(shown, map) => {}
            Some((shown, _)) if shown.tickets.len() == map.tickets.len() && shown.edges().eq(map.edges()) => {
                *shown = map.clone();
            }
            _ if self.coming.is_some() => {}
            _ if map.tickets.len() + map.edges().take(AT_ONCE).count() <= AT_ONCE => {
                self.current = Some((map.clone(), Plan::of(map)));
            }
            _ => {
                let (done, coming) = crossbeam_channel::bounded(1);
                let (map, ctx) = (map.clone(), ctx.clone());
                std::thread::spawn(move || {
                    let plan = Plan::of(&map);
                    let _ = done.send((map, plan));
                    ctx.request_repaint();
                });
                self.coming = Some(coming);
            }
        }
    }
}
