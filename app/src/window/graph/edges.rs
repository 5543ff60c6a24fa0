//! Draws the edges. A strand that several share is drawn once, as the most telling of them.

use eframe::egui::{Pos2, Rect, Shape, Stroke, Ui, pos2, vec2};
use perseverance_core::model::layout::{Edge, Point, Strand};

use super::{camera::Camera, plan::Plan};
use crate::window::theme::Theme;

/// In the order drawn.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ink {
    Plain,
    Chain,
    /// It starts or ends at the selection.
    Own,
    Cycle,
}

pub fn paint(ui: &Ui, camera: &Camera, plan: &Plan, chain: &[&Edge], selected: Option<usize>) {
    let (theme, layout) = (Theme::of(ui.ctx()), &plan.layout);
    let mut inks = vec![Ink::Plain; layout.strands.len()];
    let is_own = |edge: &Edge| selected == Some(edge.blocker) || selected == Some(edge.ticket);
    let lit = chain.iter().map(|edge| (*edge, if is_own(edge) { Ink::Own } else { Ink::Chain }));
    let in_cycles = layout.edges.iter().filter(|edge| plan.is_of_cycle(edge));
    for (edge, ink) in lit.chain(in_cycles.clone().map(|edge| (edge, Ink::Cycle))) {
        edge.strands.iter().for_each(|&at| inks[at] = inks[at].max(ink));
    }

    let (to_screen, in_sight) = (camera.to_screen(), camera.in_sight().expand(4.0));
    let place = |point: Point| to_screen * pos2(point.x, point.y);
    let weight = camera.zoom.sqrt().clamp(0.45, 1.2);
    let mut shapes: [Vec<Shape>; 4] = Default::default();
    for (strand, ink) in layout.strands.iter().zip(inks) {
        let bounds = Rect::from_two_pos(pos2(strand.from.x, strand.from.y), pos2(strand.to.x, strand.until));
        if !in_sight.intersects(bounds) {
            continue;
        }
        let stroke = match ink {
            Ink::Plain => Stroke::new(1.3 * weight, theme.edge),
            Ink::Chain => Stroke::new(1.4 * weight, theme.accent.lerp_to_gamma(theme.surface, 0.35)),
            Ink::Own => Stroke::new(2.1 * weight, theme.accent),
            Ink::Cycle => Stroke::new(1.8 * weight, theme.bad),
        };
        shapes[ink as usize].push(line(strand, camera.zoom, place, stroke));
    }
    // Every other edge runs down, so only those of a cycle need to say which way they go.
    for edge in in_cycles {
        let ends = (edge.strands.first(), edge.strands.last());
        let (Some(&first), Some(&last)) = ends else { continue };
        let (tip, back) =
            if edge.backward { (layout.strands[first].from, 1.0) } else { (layout.strands[last].to, -1.0) };
        let corners = [vec2(0.0, 0.0), vec2(-5.0, 9.0), vec2(5.0, 9.0)]
            .map(|corner| place(tip) + corner * back * weight);
        shapes[Ink::Cycle as usize].push(Shape::convex_polygon(corners.into(), theme.bad, Stroke::NONE));
    }
    ui.painter().extend(shapes.into_iter().flatten());
}

/// With no more points than its size on screen can show.
fn line(strand: &Strand, zoom: f32, place: impl Fn(Point) -> Pos2, stroke: Stroke) -> Shape {
    let end = place(Point { y: strand.until, ..strand.to });
    let bend = (strand.to.x - strand.from.x).abs().min(strand.to.y - strand.from.y) * zoom;
    if bend < 1.0 {
        return Shape::line_segment([place(strand.from), end], stroke);
    }
    let steps = (bend / 3.0).clamp(2.0, 24.0) as u8;
    let curve = (0..=steps).map(|step| place(strand.at(f32::from(step) / f32::from(steps))));
    Shape::line(curve.chain((strand.until > strand.to.y).then_some(end)).collect(), stroke)
}
