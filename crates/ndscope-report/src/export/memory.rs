//! The device memory that one process has in use, as a counter.

use ndscope_analysis::Objects;
use ndscope_model::Object;

/// The memory in use stayed the same from one moment to another.
#[derive(Clone, Copy)]
pub struct Level {
    pub start_ns: u64,
    pub end_ns: u64,
    pub bytes: u64,
}

/// Each method returns the level that has just ended, unless that was 0.
#[derive(Default)]
pub struct MemoryInUse {
    objects: Objects,
    bytes: u64,
    since_ns: u64,
}

impl MemoryInUse {
    pub fn created(&mut self, object: &Object) -> Option<Level> {
        self.objects.created(object);
        self.change(self.objects.device_bytes(), object.created_ns)
    }

    pub fn released(&mut self, id: u64, at_ns: u64) -> Option<Level> {
        self.objects.released(id);
        self.change(self.objects.device_bytes(), at_ns)
    }

    pub fn finish(mut self, end_ns: u64) -> Option<Level> {
        self.change(0, end_ns)
    }

    fn change(&mut self, bytes: u64, at_ns: u64) -> Option<Level> {
        if bytes == self.bytes {
            return None;
        }
        let end_ns = at_ns.max(self.since_ns);
        let ended = Level { start_ns: self.since_ns, end_ns, bytes: self.bytes };
        (self.bytes, self.since_ns) = (bytes, end_ns);
        (ended.bytes != 0).then_some(ended)
    }
}
