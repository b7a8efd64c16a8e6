//! The objects that one process holds: its peak of device memory, and its leaks.

use crate::add;
use ndscope_model::{Object, ObjectKind, SiteId};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Objects {
    live: FxHashMap<u64, Live>,
    device_bytes: u64,
    pub peak_device_bytes: u64,
}

struct Live {
    object: Object,
    is_held: bool,
    /// Sub-buffers and images that keep its storage alive.
    children: u32,
}

fn device_bytes(object: &Object) -> u64 {
    object.bytes.filter(|_| object.takes_device_memory).unwrap_or(0)
}

impl Objects {
    pub fn created(&mut self, object: &Object) {
        if let Some(kept_by_children) = self.live.get_mut(&object.id) {
            kept_by_children.is_held = true;
            return;
        }
        let mut object = *object;
        match object.parent.and_then(|parent| self.live.get_mut(&parent)) {
            Some(parent) => parent.children += 1,
            None => object.parent = None,
        }
        add(&mut self.device_bytes, device_bytes(&object));
        self.peak_device_bytes = self.peak_device_bytes.max(self.device_bytes);
        self.live.insert(object.id, Live { object, is_held: true, children: 0 });
    }

    pub fn released(&mut self, mut id: u64) {
        let Some(mut live) = self.live.get_mut(&id) else { return };
        live.is_held = false;
        while !live.is_held && live.children == 0 {
            let object = live.object;
            self.live.remove(&id);
            self.device_bytes = self.device_bytes.saturating_sub(device_bytes(&object));
            let Some(parent) = object.parent.and_then(|parent| self.live.get_mut(&parent)) else {
                return;
            };
            parent.children -= 1;
            (id, live) = (parent.object.id, parent);
        }
    }

    /// The device memory in use now.
    pub fn device_bytes(&self) -> u64 {
        self.device_bytes
    }

    /// The count and bytes of what is still held, by kind and site.
    pub(crate) fn held(&self) -> FxHashMap<(ObjectKind, SiteId), (u64, u64)> {
        let mut held = FxHashMap::<_, (u64, u64)>::default();
        for Live { object, .. } in self.live.values().filter(|live| live.is_held) {
            let (count, bytes) = held.entry((object.kind, object.site)).or_default();
            *count += 1;
            add(bytes, object.bytes.unwrap_or(0));
        }
        held
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sub_buffer_takes_no_memory_and_keeps_its_parents() {
        let buffer = |id, bytes, parent: Option<u64>| Object {
            id,
            kind: ObjectKind::Mem,
            created_ns: 0,
            site: SiteId(0),
            bytes: Some(bytes),
            parent,
            takes_device_memory: parent.is_none(),
        };
        let mut objects = Objects::default();
        objects.created(&buffer(1, 100, None));
        objects.created(&buffer(2, 10, Some(1)));
        objects.released(1);
        objects.created(&buffer(3, 50, None));
        objects.released(2);
        objects.created(&buffer(4, 70, None));
        assert_eq!(objects.peak_device_bytes, 150);
        assert_eq!(objects.held().into_values().collect::<Vec<_>>(), [(2, 120)]);
    }
}
