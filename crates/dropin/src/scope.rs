//! Where the dynamic loader would look for a name on behalf of an object that was opened privately.

use std::collections::HashMap;
use std::ffi::CStr;
use std::ops::Range;

use crate::host_library::{Address, MARK_NAME};
use crate::loader::find_object;

struct Loaded {
    span: Range<usize>,
    /// The indices of the libraries that it needs.
    needs: Vec<usize>,
    definition: Option<Address>,
}

/// The objects in the order of their loading, with their definitions of one name.
///
/// Only those after this library count, copies of it aside, so a call that is passed on cannot come round again.
pub struct Scopes(Vec<Loaded>);

impl Scopes {
    pub fn of(name: &CStr) -> Self {
        let (mut objects, mut indices, mut is_after_us) = (Vec::new(), HashMap::new(), false);
        find_object::<()>(|object| {
            let counts = is_after_us && object.definition(MARK_NAME).is_none();
            is_after_us |= object.contains(Self::of as *const () as usize);
            for name in object.names() {
                indices.entry(name).or_insert(objects.len());
            }
            objects.push((object.span(), object.needed(), counts.then(|| object.definition(name)).flatten()));
            None
        });
        let link = |(span, needed, definition): (_, Vec<_>, _)| Loaded {
            span,
            needs: needed.iter().filter_map(|name| indices.get(name).copied()).collect(),
            definition,
        };
        Self(objects.into_iter().map(link).collect())
    }

    /// The first definition among the object that `dlopen` was asked for and its libraries, breadth first.
    pub fn seen_from(&self, caller: usize) -> Option<Address> {
        let calling = self.0.iter().position(|object| object.span.contains(&caller))?;
        // That object is the earliest to need the caller, even by way of others.
        let mut needing = vec![calling];
        for (index, object) in self.0[..calling].iter().enumerate().rev() {
            if object.needs.iter().any(|need| needing.contains(need)) {
                needing.push(index);
            }
        }
        let (mut scope, mut searched) = (vec![needing.pop()?], 0);
        while let Some(object) = scope.get(searched).map(|&index| &self.0[index]) {
            if object.definition.is_some() {
                return object.definition;
            }
            let unseen: Vec<_> = object.needs.iter().filter(|need| !scope.contains(need)).collect();
            scope.extend(unseen);
            searched += 1;
        }
        None
    }

    pub fn definitions(&self) -> impl Iterator<Item = Address> {
        self.0.iter().filter_map(|object| object.definition)
    }
}
