//! A terminal's colours. They live here because programs ask for them, shown or not.

use alacritty_terminal::{
    term::color::{COUNT, Colors},
    vte::ansi::{Color, NamedColor, Rgb},
};

/// The sixteen, then text and background.
#[rustfmt::skip]
const DARK: [u32; 18] = [
    0x2a2e38, 0xf07a7a, 0x5fc48f, 0xf0b455, 0x7aa7ff, 0xc792ea, 0x5fc4d0, 0xc9cdd6,
    0x7c8494, 0xff9a9a, 0x83dcab, 0xffcf80, 0xa0c0ff, 0xdcb2f7, 0x8adce6, 0xffffff,
    0xe4e6eb, 0x0e1014,
];
#[rustfmt::skip]
const LIGHT: [u32; 18] = [
    0x1b1f27, 0xc22f35, 0x19784a, 0x935c00, 0x2459d1, 0x8a3fc2, 0x0e7486, 0xb4bac6,
    0x5f6776, 0xd6353c, 0x1d8552, 0xa36700, 0x326be6, 0x9b4fd6, 0x108094, 0xeef0f4,
    0x1b1f27, 0xffffff,
];

/// The theme's colours, with whatever the program has changed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Palette([Rgb; COUNT]);

impl Palette {
    pub(super) fn new(dark: bool, changed: &Colors) -> Self {
        let theme = if dark { DARK } else { LIGHT };
        let rgb = |hex: u32| Rgb { r: (hex >> 16) as u8, g: (hex >> 8) as u8, b: hex as u8 };
        let level = |step: usize| if step == 0 { 0 } else { 55 + 40 * step as u8 };
        Self(std::array::from_fn(|index| {
            changed[index].unwrap_or_else(|| match index {
                ..16 => rgb(theme[index]),
                16..232 => {
                    let cube = index - 16;
                    Rgb { r: level(cube / 36), g: level(cube / 6 % 6), b: level(cube % 6) }
                }
                232..256 => rgb(0x010101 * (8 + 10 * (index as u32 - 232))),
                _ if index == NamedColor::Background as usize => rgb(theme[17]),
                _ => rgb(theme[16]),
            })
        }))
    }

    pub(super) fn at(&self, index: usize) -> Option<Rgb> {
        self.0.get(index).copied()
    }

    pub fn resolve(&self, color: Color) -> Rgb {
        match color {
            Color::Spec(rgb) => rgb,
            Color::Named(name) => self.0[name as usize],
            Color::Indexed(index) => self.0[usize::from(index)],
        }
    }
}
