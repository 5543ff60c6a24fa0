//! Which part of the drawing is in the pane, and how large.

use eframe::egui::{Pos2, Rect, Vec2, emath::TSTransform, vec2};

/// The least zoom at which a card shows all of its text.
pub const READABLE: f32 = 0.66;
const CLOSEST: f32 = 1.6;
const MARGIN: Vec2 = vec2(18.0, 24.0);
/// Room under the drawing, so that its last cards can be brought clear of the controls.
const FOOT: f32 = 30.0;

pub struct Camera {
    pub zoom: f32,
    /// Of the drawing's corner from the pane's.
    offset: Vec2,
    pane: Rect,
    drawing: Vec2,
    /// The person has chosen this view, so a resized pane keeps it.
    steered: bool,
}

impl Default for Camera {
    fn default() -> Self {
        Self { zoom: 1.0, offset: MARGIN, pane: Rect::ZERO, drawing: Vec2::ZERO, steered: false }
    }
}

impl Camera {
    /// Call on every frame. It opens on all of a small drawing, and on `subject` at a readable size in a large one.
    pub fn frame(&mut self, pane: Rect, drawing: Vec2, subject: Option<Rect>) {
        // A notice that comes or goes changes only the height, and must not move the view.
        let resized = pane.width() != self.pane.width();
        (self.pane, self.drawing) = (pane, drawing);
        if resized && !self.steered {
            let fits = self.room() / drawing;
            self.zoom = if fits.min_elem() >= 0.8 { fits.min_elem() } else { fits.x }.clamp(READABLE, 1.0);
            self.offset = MARGIN;
            self.settle();
            if let Some(subject) = subject.filter(|subject| !pane.contains_rect(self.to_screen() * *subject))
            {
                self.offset = pane.size() / 2.0 - subject.center().to_vec2() * self.zoom;
            }
        }
        self.settle();
    }

    pub fn to_screen(&self) -> TSTransform {
        TSTransform::new((self.pane.min.to_vec2() + self.offset).round(), self.zoom)
    }

    /// The part of the drawing that is in the pane.
    pub fn in_sight(&self) -> Rect {
        self.to_screen().inverse() * self.pane
    }

    pub fn is_scrolled(&self) -> bool {
        self.offset.y < 0.0
    }

    pub fn pan(&mut self, by: Vec2) {
        self.steered |= by != Vec2::ZERO;
        self.offset += by;
        self.settle();
    }

    pub fn turn_page(&mut self, pages: f32) {
        self.pan(vec2(0.0, -0.8 * pages * self.pane.height()));
    }

    pub fn zoom_about(&mut self, point: Pos2, factor: f32) {
        if factor != 1.0 {
            let zoom = (self.zoom * factor).clamp(self.farthest().min(self.zoom), CLOSEST);
            let anchor = point - self.pane.min;
            self.offset = anchor - (anchor - self.offset) * zoom / self.zoom;
            (self.zoom, self.steered) = (zoom, true);
            self.settle();
        }
    }

    /// About a card if it is in sight, else about the middle.
    pub fn zoom_by(&mut self, factor: f32, card: Option<Rect>) {
        let point =
            card.map(|card| self.to_screen() * card.center()).filter(|point| self.pane.contains(*point));
        self.zoom_about(point.unwrap_or(self.pane.center()), factor);
    }

    pub fn fit(&mut self) {
        (self.zoom, self.steered) = (self.farthest(), true);
        self.settle();
    }

    /// Pans no further than it takes.
    pub fn reveal(&mut self, card: Rect) {
        let card = (self.to_screen() * card).expand2(vec2(MARGIN.x, MARGIN.y + FOOT));
        self.offset +=
            (self.pane.min - card.min).max(Vec2::ZERO) + (self.pane.max - card.max).min(Vec2::ZERO);
        self.settle();
    }

    fn room(&self) -> Vec2 {
        (self.pane.size() - 2.0 * MARGIN - vec2(0.0, FOOT)).max(Vec2::splat(1.0))
    }

    fn farthest(&self) -> f32 {
        (self.room() / self.drawing).min_elem().min(1.0)
    }

    /// The drawing cannot be lost: what fits is centred or at the top, and what does not stops at its margins.
    fn settle(&mut self) {
        let spare = self.room() - self.drawing * self.zoom;
        let least = MARGIN + spare.min(Vec2::ZERO);
        self.offset = self.offset.clamp(least, MARGIN);
        self.offset.x += spare.x.max(0.0) / 2.0;
    }
}

#[cfg(test)]
mod tests {
    use eframe::egui::pos2;

    use super::*;

    const PANE: Rect = Rect { min: pos2(200.0, 80.0), max: pos2(1000.0, 780.0) };
    const CARD: Rect = Rect { min: pos2(1500.0, 2500.0), max: pos2(1700.0, 2566.0) };

    fn on_a_large_drawing(subject: Option<Rect>) -> Camera {
        let mut camera = Camera::default();
        camera.frame(PANE, vec2(3000.0, 4000.0), subject);
        camera
    }

    #[test]
    fn a_large_drawing_opens_readable_on_its_subject_and_fits_on_request() {
        let mut camera = on_a_large_drawing(Some(CARD));
        assert!(camera.zoom == READABLE && camera.in_sight().contains_rect(CARD));
        camera.fit();
        assert!(camera.in_sight().contains_rect(Rect::from_min_size(Pos2::ZERO, camera.drawing)));
    }

    #[test]
    fn zooming_keeps_what_is_under_the_pointer() {
        let (mut camera, pointer) = (on_a_large_drawing(Some(CARD)), pos2(400.0, 300.0));
        let under = camera.to_screen().inverse() * pointer;
        camera.zoom_about(pointer, 1.5);
        assert!(camera.zoom > 0.9 && (camera.to_screen() * under).distance(pointer) < 2.0);
    }

    #[test]
    fn the_drawing_cannot_be_panned_away_and_a_new_subject_does_not_move_it() {
        let mut camera = on_a_large_drawing(None);
        let before = camera.in_sight();
        camera.frame(PANE, camera.drawing, Some(CARD));
        assert_eq!(camera.in_sight(), before);
        camera.reveal(CARD);
        assert!(camera.in_sight().contains_rect(CARD));
        camera.pan(Vec2::splat(-1e6));
        assert!(camera.in_sight().contains(pos2(2500.0, 3500.0)));
    }
}
