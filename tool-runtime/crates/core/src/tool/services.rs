//! The values behind `#[inject]` parameters.

use std::any::{Any, TypeId};
use std::sync::Arc;

/// The services given to a registry, one of each type.
#[doc(hidden)]
#[derive(Clone, Default)]
pub struct Services(Vec<(TypeId, Arc<dyn Any + Send + Sync>)>);

/// A service that a tool cannot run without.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Need {
    pub(crate) id: TypeId,
    pub(crate) type_name: &'static str,
}

impl Services {
    /// The service of this type.
    pub fn get<T: Any>(&self) -> Option<&T> {
        self.find(TypeId::of::<T>())?.downcast_ref()
    }

    pub(crate) fn meets(&self, need: &Need) -> bool {
        self.find(need.id).is_some()
    }

    pub(crate) fn insert<T: Any + Send + Sync>(&mut self, service: T) {
        self.0.push((TypeId::of::<T>(), Arc::new(service)));
    }

    pub(crate) fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// The last one given wins.
    fn find(&self, id: TypeId) -> Option<&(dyn Any + Send + Sync)> {
        let found = self.0.iter().rfind(|(given, _)| *given == id);
        found.map(|(_, service)| &**service)
    }
}
