//! Our own shaders, against egui's.

use eframe::{
    egui::{Shape, Ui},
    egui_wgpu::RendererOptions,
};
use egui_kittest::{
    Harness,
    wgpu::{WgpuTestRenderer, create_render_state, default_wgpu_setup},
};
use perseverance::window::{
    panels,
    software::Software,
    theme,
    view::{Dialog, MapForm, Tab},
};

use crate::support::stage::Stage;

fn pixels(scale: f32, ours: bool) -> Vec<u8> {
    let mut stage = Stage::sample();
    stage.view.tab = Tab::Session(stage.running("4", "working", "\x1b[44m\x1b[K\r\n\x1b[m╭─ words ░▒▓"));
    stage.view.layout.form = MapForm::Graph;
    stage.view.dialog = Some(Dialog::Palette { query: "sync".into(), chosen: 1 });
    let options = RendererOptions { dithering: false, ..Default::default() };
    let graphics = create_render_state(default_wgpu_setup(), options);
    let software = ours.then(|| Software::new(&graphics));
    let mut harness = Harness::builder()
        .with_size([1201.0, 703.0])
        .with_pixels_per_point(scale)
        .renderer(WgpuTestRenderer::from_render_state(graphics))
        .with_context_setup(move |ctx| {
            theme::install(ctx);
            software.iter().for_each(|software| ctx.add_plugin(software.clone()));
        })
        .build_ui(|ui: &mut Ui| _ = panels::show(ui, &stage.scene, &mut stage.view));
    harness.run_steps(4);
    assert_eq!(matches!(harness.output().shapes[0].shape, Shape::Callback(_)), ours);
    harness.render().unwrap().into_raw()
}

#[test]
fn a_machine_with_no_gpu_shows_the_same_picture() {
    for scale in [1.0, 1.5] {
        let (ours, theirs) = (pixels(scale, true), pixels(scale, false));
        let worst = ours.iter().zip(&theirs).map(|(ours, theirs)| ours.abs_diff(*theirs)).max().unwrap();
        assert!(worst <= 2, "a colour differs by {worst} at a scale of {scale}");
    }
}
