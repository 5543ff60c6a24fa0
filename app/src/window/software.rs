//! Quicker drawing where there is no GPU, as in a virtual machine or a remote desktop.
//!
//! A processor runs every branch of egui's shader for every pixel, and that is most of a frame's time.
//! So the same triangles are drawn with two shaders that have none.

use std::{collections::HashMap, mem, ops::Range};

use eframe::{
    egui::{Context, FullOutput, Mesh, PaintCallbackInfo, Plugin, Rect, TextureId, pos2},
    egui_wgpu::{Callback, CallbackResources, CallbackTrait, RenderState},
    epaint::{ClippedShape, Primitive, Vertex, WHITE_UV},
    wgpu::{self, util::DeviceExt},
};

/// In square points. For a smaller triangle, changing shaders costs more than it saves.
const LARGE: f32 = 2_000.0;

const SHADER: &str = "
@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var smoothing: sampler;
struct Corner { @builtin(position) place: vec4<f32>, @location(0) uv: vec2<f32>, @location(1) colour: vec4<f32> }
@vertex fn corner(@location(0) place: vec2<f32>, @location(1) uv: vec2<f32>, @location(2) colour: vec4<f32>) -> Corner {
    return Corner(vec4(place, 0.0, 1.0), uv, colour);
}
@fragment fn textured(corner: Corner) -> @location(0) vec4<f32> {
    return corner.colour * textureSampleLevel(picture, smoothing, corner.uv, 0.0);
}
@fragment fn plain(corner: Corner) -> @location(0) vec4<f32> { return corner.colour; }
";

#[derive(Clone)]
pub struct Software {
    graphics: RenderState,
    sampler: wgpu::Sampler,
    plain: wgpu::RenderPipeline,
    textured: wgpu::RenderPipeline,
}

struct Picture {
    software: Software,
    mesh: Mesh,
    draws: Vec<Draw>,
}

struct Draw {
    clip: Rect,
    indices: Range<u32>,
    /// Absent for opaque colour, which needs no blending either.
    texture: Option<wgpu::BindGroup>,
}

impl Software {
    pub fn is_needed(graphics: &RenderState) -> bool {
        graphics.adapter.get_info().device_type == wgpu::DeviceType::Cpu && !graphics.target_format.is_srgb()
    }

    pub fn new(graphics: &RenderState) -> Self {
        let linear = wgpu::FilterMode::Linear;
        let smoothing =
            wgpu::SamplerDescriptor { mag_filter: linear, min_filter: linear, ..Default::default() };
        Self {
            graphics: graphics.clone(),
            sampler: graphics.device.create_sampler(&smoothing),
            plain: pipeline(graphics, "plain", None),
            textured: pipeline(graphics, "textured", Some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING)),
        }
    }

    fn binding(&self, id: TextureId) -> Option<wgpu::BindGroup> {
        let view =
            self.graphics.renderer.read().texture(&id)?.texture.as_ref()?.create_view(&Default::default());
        let entries = &[
            wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(&view) },
            wgpu::BindGroupEntry { binding: 1, resource: wgpu::BindingResource::Sampler(&self.sampler) },
        ];
        let layout = &self.textured.get_bind_group_layout(0);
        Some(self.graphics.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries,
        }))
    }

    fn buffer(&self, contents: &[u8], usage: wgpu::BufferUsages) -> wgpu::Buffer {
        self.graphics.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents,
            usage,
        })
    }
}

impl Plugin for Software {
    fn debug_name(&self) -> &'static str {
        "drawing without a GPU"
    }

    /// Replaces the frame's shapes with one call that draws them all.
    fn output_hook(&mut self, ctx: &Context, output: &mut FullOutput) {
        // Sent now, since a texture that has grown is a new one to bind.
        let RenderState { device, queue, renderer, .. } = &self.graphics;
        for (id, changes) in output.textures_delta.set.drain() {
            changes.iter().for_each(|change| renderer.write().update_texture(device, queue, id, change));
        }
        let (mut all, mut draws, mut bindings) = (Mesh::default(), Vec::new(), HashMap::new());
        for clipped in ctx.tessellate(mem::take(&mut output.shapes), output.pixels_per_point) {
            let Primitive::Mesh(mesh) = clipped.primitive else { continue };
            let binding = bindings.entry(mesh.texture_id).or_insert_with(|| self.binding(mesh.texture_id));
            let plain: Vec<_> =
                mesh.indices.as_chunks().0.iter().map(|corners| is_plain(&mesh, corners)).collect();
            let mut end = all.indices.len() as u32;
            for run in plain.chunk_by(PartialEq::eq) {
                let indices = end..end + 3 * run.len() as u32;
                end = indices.end;
                draws.push(Draw {
                    clip: clipped.clip_rect,
                    indices,
                    texture: binding.clone().filter(|_| !run[0]),
                });
            }
            all.append(Mesh { texture_id: all.texture_id, ..mesh });
        }
        if !draws.is_empty() {
            let picture = Picture { software: self.clone(), mesh: all, draws };
            let call = Callback::new_paint_callback(Rect::EVERYTHING, picture);
            output.shapes.push(ClippedShape::new(Rect::EVERYTHING, call));
        }
    }
}

impl CallbackTrait for Picture {
    fn paint(&self, info: PaintCallbackInfo, pass: &mut wgpu::RenderPass<'static>, _: &CallbackResources) {
        let Self { software, mesh, draws } = self;
        let [across, down] = info.screen_size_px.map(|pixels| 2.0 * info.pixels_per_point / pixels as f32);
        let placed = |vertex: &Vertex| Vertex {
            pos: pos2(vertex.pos.x * across - 1.0, 1.0 - vertex.pos.y * down),
            ..*vertex
        };
        let vertices: Vec<_> = mesh.vertices.iter().map(placed).collect();
        let vertices = software.buffer(bytemuck::cast_slice(&vertices), wgpu::BufferUsages::VERTEX);
        let indices = software.buffer(bytemuck::cast_slice(&mesh.indices), wgpu::BufferUsages::INDEX);
        pass.set_vertex_buffer(0, vertices.slice(..));
        pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
        for Draw { clip, indices, texture } in draws {
            pass.set_pipeline(if texture.is_some() { &software.textured } else { &software.plain });
            texture.iter().for_each(|texture| pass.set_bind_group(0, texture, &[]));
            let clip = PaintCallbackInfo { clip_rect: *clip, ..info }.clip_rect_in_pixels();
            let [x, y, width, height] =
                [clip.left_px, clip.top_px, clip.width_px, clip.height_px].map(|px| px as u32);
            pass.set_scissor_rect(x, y, width, height);
            pass.draw_indexed(indices.clone(), 0, 0..1);
        }
    }
}

fn is_plain(mesh: &Mesh, corners: &[u32; 3]) -> bool {
    let corners @ [a, b, c] = corners.map(|index| &mesh.vertices[index as usize]);
    let white = mesh.texture_id == TextureId::default() && corners.iter().all(|corner| corner.uv == WHITE_UV);
    white
        && corners.iter().all(|corner| corner.color.is_opaque())
        && (b.pos - a.pos).rot90().dot(c.pos - a.pos).abs() >= 2.0 * LARGE
}

fn pipeline(graphics: &RenderState, shader: &str, blend: Option<wgpu::BlendState>) -> wgpu::RenderPipeline {
    let (device, source) = (&graphics.device, wgpu::ShaderSource::Wgsl(SHADER.into()));
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let targets = &[Some(wgpu::ColorTargetState { blend, ..graphics.target_format.into() })];
    let corners = wgpu::VertexBufferLayout {
        array_stride: size_of::<Vertex>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4],
    };
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(shader),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            buffers: &[Some(corners)],
            compilation_options: Default::default(),
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: Some(shader),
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
