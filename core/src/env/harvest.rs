use std::{path::Path, sync::Arc};

use super::Environment;
use crate::Wake;

#[derive(Debug)]
pub struct Harvest {
    pub environment: Environment,
}

#[derive(Clone, Debug)]
pub struct Harvests(Arc<Harvest>);

impl Harvests {
    pub fn new(_wake: Wake) -> Self {
        Self::fixed(Environment::inherited())
    }

    /// The same environment for every folder, with no shell asked.
    pub fn fixed(environment: Environment) -> Self {
        Self(Arc::new(Harvest { environment }))
    }

    pub fn get(&self, _folder: Option<&Path>) -> Arc<Harvest> {
        self.0.clone()
    }

    pub fn peek(&self, folder: Option<&Path>) -> Option<Arc<Harvest>> {
        Some(self.get(folder))
    }

    pub fn ask_again(&self) {}
}
