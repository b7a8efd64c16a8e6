//! How the debugger numbers a launch's work-items: by group, and then within the group.

use crate::expression::Ids;
use crate::front::spread;

/// A work-item, just before one of its steps. They count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub item: u64,
    pub step: u64,
}

impl Position {
    pub fn start_of(item: u64) -> Self {
        Self { item, step: 0 }
    }

    /// It comes after all of the work-item's steps.
    pub fn end_of(item: u64) -> Self {
        Self { item, step: u64::MAX }
    }

    pub fn at(self, step: u64) -> Self {
        Self { step, ..self }
    }

    pub fn after(self) -> Self {
        self.step.checked_add(1).map_or(Self::start_of(self.item + 1), |step| self.at(step))
    }

    pub fn before(self) -> Option<Self> {
        let earlier = || self.item.checked_sub(1).map(Self::end_of);
        self.step.checked_sub(1).map(|step| self.at(step)).or_else(earlier)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    pub dimensions: u32,
    pub global: [u64; 3],
    pub local: [u64; 3],
    pub offset: [u64; 3],
}

fn gather(id: [u64; 3], sizes: [u64; 3]) -> u64 {
    id[0] + sizes[0] * (id[1] + sizes[1] * id[2])
}

impl Geometry {
    fn grid(&self) -> [u64; 3] {
        [0, 1, 2].map(|axis| self.global[axis].div_ceil(self.local[axis]))
    }

    pub fn groups(&self) -> u64 {
        ndscope_model::sizes::product(self.grid())
    }

    pub fn group_items(&self) -> u64 {
        ndscope_model::sizes::product(self.local)
    }

    /// Where the groups at the edge are smaller, some of the numbers stand for no work-item.
    pub fn items(&self) -> u64 {
        self.groups().saturating_mul(self.group_items())
    }

    fn size_of(&self, group: [u64; 3]) -> [u64; 3] {
        [0, 1, 2]
            .map(|axis| self.local[axis].min(self.global[axis] - group[axis] * self.local[axis]))
    }

    /// `None` if the launch has no work-item with this global id.
    pub fn item(&self, work_item: [u64; 3]) -> Option<u64> {
        let id = [0, 1, 2].map(|axis| work_item[axis].wrapping_sub(self.offset[axis]));
        (0..3).all(|axis| id[axis] < self.global[axis]).then(|| {
            let group = [0, 1, 2].map(|axis| id[axis] / self.local[axis]);
            let local = [0, 1, 2].map(|axis| id[axis] % self.local[axis]);
            gather(group, self.grid()) * self.group_items() + gather(local, self.size_of(group))
        })
    }

    /// The global id, the group's and the local one.
    pub fn coordinates(&self, item: u64) -> Option<[[u64; 3]; 3]> {
        self.ids(item).map(|it| [it.global, it.group, it.local])
    }

    /// All of the group of `item`.
    pub fn members(&self, item: u64) -> impl Iterator<Item = u64> + use<> {
        let (first, own) = (item - item % self.group_items(), *self);
        (first..first + self.group_items()).filter(move |&it| own.ids(it).is_some())
    }

    pub(crate) fn ids(&self, item: u64) -> Option<Ids> {
        let group = spread((item < self.items()).then(|| item / self.group_items())?, self.grid());
        let local_size = self.size_of(group);
        let local = spread(item % self.group_items(), local_size);
        (local[2] < local_size[2]).then(|| Ids {
            dimensions: self.dimensions,
            global: [0, 1, 2]
                .map(|axis| self.offset[axis] + group[axis] * self.local[axis] + local[axis]),
            local,
            group,
            global_size: self.global,
            local_size,
            groups: self.grid(),
            offset: self.offset,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Geometry;

    #[test]
    fn every_work_item_has_one_number_also_where_groups_are_uneven() {
        let geometry =
            Geometry { dimensions: 3, global: [7, 5, 3], local: [4, 2, 2], offset: [1, 0, 9] };
        let found =
            (0..geometry.items() + 20).filter_map(|it| Some((it, geometry.ids(it)?.global)));
        let found = Vec::from_iter(found);
        assert_eq!(found.len(), 7 * 5 * 3);
        assert!(found.iter().all(|&(item, id)| geometry.item(id) == Some(item)));
        assert_eq!([geometry.item([0, 0, 9]), geometry.item([8, 0, 9])], [None, None]);
    }
}
