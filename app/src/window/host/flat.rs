//! Quick backgrounds where there is no GPU, as in a virtual machine or a remote desktop.
//!
//! egui's one shader samples a texture for every pixel, and in software that is most of a frame's time.
//! So large plain rectangles are handed to a shader that only writes a colour.

use std::sync::{Arc, OnceLock};

use eframe::{
    egui::{Color32, CornerRadius, FullOutput, PaintCallbackInfo, Shape},
    egui_wgpu::{Callback, CallbackResources, CallbackTrait, RenderState},
    wgpu,
};

/// In square points. Below this, the extra draw costs more than it saves.
const LARGE: f32 = 12_000.0;

/// One triangle covers the viewport. The colour travels in the draw's indices, so it needs no buffer.
const SHADER: &str = "
struct Corner { @builtin(position) place: vec4<f32>, @location(0) @interpolate(flat) colour: vec4<f32> }
@vertex fn corner(@builtin(vertex_index) vertex: u32, @builtin(instance_index) rgb: u32) -> Corner {
    let place = vec2(f32(vertex % 3u == 1u), f32(vertex % 3u == 2u)) * 4.0 - 1.0;
    let colour = vec4(rgb & 255u, (rgb >> 8u) & 255u, rgb >> 16u, vertex / 3u);
    return Corner(vec4(place, 0.0, 1.0), vec4<f32>(colour) / 255.0);
}
@fragment fn pixel(corner: Corner) -> @location(0) vec4<f32> { return corner.colour; }
";

pub struct Flat {
    device: wgpu::Device,
    format: wgpu::TextureFormat,
    /// For colours that let what is behind show through, and for opaque ones.
    pipelines: [OnceLock<wgpu::RenderPipeline>; 2],
}

struct Fill(Arc<Flat>, Color32);

impl Flat {
    pub fn if_needed(graphics: &RenderState) -> Option<Arc<Self>> {
        let (device, format) = (graphics.device.clone(), graphics.target_format);
        let in_software = graphics.adapter.get_info().device_type == wgpu::DeviceType::Cpu;
        (in_software && !format.is_srgb())
            .then(|| Arc::new(Self { device, format, pipelines: Default::default() }))
    }

    pub fn take_over(self: &Arc<Self>, output: &mut FullOutput) {
        for clipped in &mut output.shapes {
            if let Shape::Rect(plain) = &clipped.shape
                && plain.rect.area() >= LARGE
                && plain.corner_radius == CornerRadius::ZERO
                && plain.stroke.is_empty()
                && plain.blur_width == 0.0
                && plain.brush.is_none()
            {
                clipped.shape =
                    Callback::new_paint_callback(plain.rect, Fill(self.clone(), plain.fill)).into();
            }
        }
    }

    fn pipeline(&self, opaque: bool) -> wgpu::RenderPipeline {
        let source = wgpu::ShaderSource::Wgsl(SHADER.into());
        let module = &self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let blend = (!opaque).then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        let targets = &[Some(wgpu::ColorTargetState { blend, ..self.format.into() })];
        self.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some("flat"),
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                buffers: &[],
                compilation_options: Default::default(),
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                targets,
                compilation_options: Default::default(),
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        })
    }
}

impl CallbackTrait for Fill {
    fn paint(&self, _: PaintCallbackInfo, pass: &mut wgpu::RenderPass<'static>, _: &CallbackResources) {
        let Self(flat, colour) = self;
        let (rgb, alpha) =
            (u32::from_le_bytes([colour.r(), colour.g(), colour.b(), 0]), u32::from(colour.a()));
        let opaque = colour.is_opaque();
        pass.set_pipeline(flat.pipelines[usize::from(opaque)].get_or_init(|| flat.pipeline(opaque)));
        pass.draw(alpha * 3..alpha * 3 + 3, rgb..rgb + 1);
    }
}
