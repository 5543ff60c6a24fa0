//! The bundled fonts and the type scale. Other scripts and emoji come from the system's fonts.

use std::sync::Arc;

use eframe::egui::{FontData, FontDefinitions, FontFamily, FontId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Face {
    /// The heading of a window with no map in it.
    Display,
    Title,
    /// A heading inside prose, or a folder's name.
    Bold,
    /// A row's title.
    Strong,
    Body,
    Italic,
    /// A button's label.
    Control,
    Small,
    /// A section's label, in capitals.
    Label,
    Code,
}

impl Face {
    pub fn font(self) -> FontId {
        let named = |size, name: &str| FontId::new(size, FontFamily::Name(name.into()));
        match self {
            Self::Display => named(22.0, "semibold"),
            Self::Title => named(17.0, "semibold"),
            Self::Bold => named(13.5, "semibold"),
            Self::Strong => named(13.5, "medium"),
            Self::Body => FontId::proportional(13.5),
            Self::Italic => named(13.5, "italic"),
            Self::Control => named(12.5, "medium"),
            Self::Small => FontId::proportional(12.0),
            Self::Label => named(11.0, "semibold"),
            Self::Code => FontId::monospace(12.0),
        }
    }
}

macro_rules! font {
    ($file:literal) => {
        ($file, include_bytes!(concat!("../../../../assets/fonts/", $file)).as_slice())
    };
}

/// Tried, in order, for what a family's own font lacks.
const FALLBACKS: &[(&str, &[u8])] = &[
    font!("JetBrainsMono-Regular.ttf"),
    font!("DejaVuSansMono-Subset.ttf"),
    font!("Inter-Regular.otf"),
    font!("NotoSansSymbols2-Subset.ttf"),
    font!("NotoSansSymbols-Subset.ttf"),
    font!("NotoSansMath-Subset.ttf"),
];

pub fn definitions() -> FontDefinitions {
    let named = |name: &str| FontFamily::Name(name.into());
    let families = [
        (FontFamily::Proportional, FALLBACKS[2]),
        (named("medium"), font!("Inter-Medium.otf")),
        (named("semibold"), font!("Inter-SemiBold.otf")),
        (named("italic"), font!("Inter-Italic.otf")),
        (FontFamily::Monospace, FALLBACKS[0]),
        (named("mono-bold"), font!("JetBrainsMono-Bold.ttf")),
        (named("mono-italic"), font!("JetBrainsMono-Italic.ttf")),
        (named("mono-bold-italic"), font!("JetBrainsMono-BoldItalic.ttf")),
    ];
    let mut fonts = FontDefinitions::empty();
    for (family, own) in families {
        let chain = std::iter::once(own).chain(FALLBACKS.iter().copied().filter(|other| other.0 != own.0));
        let names = chain.map(|(name, bytes)| {
            fonts.font_data.entry(name.to_owned()).or_insert_with(|| Arc::new(FontData::from_static(bytes)));
            name.to_owned()
        });
        let names = names.collect();
        fonts.families.insert(family, names);
    }
    // Next to nothing, so that the system is asked and its colour font is not hidden by a plain one.
    fonts.families.insert(named("emoji"), vec![FALLBACKS[5].0.to_owned()]);
    fonts
}
