//! The values behind `&self` and `#[inject]` parameters.

use std::any::{Any, TypeId, type_name};
use std::sync::Arc;

#[doc(hidden)]
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a service, as it is not `Send + Sync`",
    label = "calls on several threads share it",
    note = "use `Arc` in place of `Rc`, and put a `RefCell`, a `Cell` or a database connection behind a `Mutex`"
)]
pub trait Service: Any + Send + Sync {}

#[diagnostic::do_not_recommend]
impl<T: Any + Send + Sync> Service for T {}

/// The services given to a registry, one of each type.
#[doc(hidden)]
#[derive(Clone, Default)]
pub struct Services(Vec<Provided>);

#[derive(Clone)]
struct Provided {
    need: Need,
    value: Arc<dyn Any + Send + Sync>,
}

/// The type of a service. An `Arc` of it will do as well.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Need {
    id: TypeId,
    shared: TypeId,
    pub(crate) type_name: fn() -> &'static str,
}

impl Need {
    pub(crate) const fn of<T: Any>() -> Self {
        Self {
            id: TypeId::of::<T>(),
            shared: TypeId::of::<Arc<T>>(),
            type_name: type_name::<T>,
        }
    }
}

impl Services {
    /// The service of this type.
    pub fn get<T: Any>(&self) -> Option<&T> {
        match self.find(TypeId::of::<T>()) {
            Some(own) => own.downcast_ref(),
            None => Some(
                self.find(TypeId::of::<Arc<T>>())?
                    .downcast_ref::<Arc<T>>()?,
            ),
        }
    }

    pub(crate) fn meets(&self, need: &Need) -> bool {
        self.find(need.id).or(self.find(need.shared)).is_some()
    }

    pub(crate) fn insert<T: Service>(&mut self, service: T) {
        self.0.push(Provided {
            need: Need::of::<T>(),
            value: Arc::new(service),
        });
    }

    pub(crate) fn extend(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// A sentence for each type that was given twice, bare or in an `Arc`.
    pub(crate) fn repeats(&self) -> impl Iterator<Item = String> {
        let needs = self.0.iter().map(|provided| provided.need);
        needs.clone().enumerate().filter_map(move |(index, need)| {
            let is_same = |(other, its): (usize, Need)| {
                its.id == need.shared || (its.id == need.id && other < index)
            };
            needs.clone().enumerate().any(is_same).then(|| {
                format!(
                    "`{}` is provided twice, and tools find a service by its type; keep one, or wrap each in a type of its own",
                    (need.type_name)()
                )
            })
        })
    }

    fn find(&self, id: TypeId) -> Option<&(dyn Any + Send + Sync)> {
        let found = self.0.iter().find(|provided| provided.need.id == id);
        found.map(|provided| &*provided.value)
    }
}
