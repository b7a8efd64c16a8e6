//! Reads what the program's pointers lead to.

use crate::linux::is_readable;

/// Whether a pointer is known to be good.
#[derive(Clone, Copy, PartialEq)]
pub struct Memory {
    checked: bool,
}

impl Memory {
    /// Asks the kernel before every read.
    pub const CHECKED: Self = Self { checked: true };

    /// # Safety
    /// Only pointers that a driver has just read or written may be read through the result.
    #[inline(always)]
    pub unsafe fn accepted() -> Self {
        Self { checked: false }
    }

    #[inline(always)]
    pub fn is_checked(self) -> bool {
        self.checked
    }

    /// `None` for a null or unreadable pointer.
    #[inline(always)]
    pub fn bytes<'a>(self, address: usize, size: usize) -> Option<&'a [u8]> {
        let readable = address != 0 && (!self.checked || is_readable(address, size));
        // SAFETY: the driver or the kernel found the range readable, and the program must keep
        // its arguments alive until the call returns.
        readable.then(|| unsafe { std::slice::from_raw_parts(address as *const u8, size) })
    }

    /// 64-bit words, which need not be aligned.
    #[inline(always)]
    pub fn words<'a>(
        self,
        address: usize,
        count: usize,
    ) -> Option<impl ExactSizeIterator<Item = usize> + DoubleEndedIterator + Clone + 'a> {
        let bytes = self.bytes(address, count.checked_mul(8)?)?;
        Some(bytes.as_chunks().0.iter().map(|word| usize::from_le_bytes(*word)))
    }

    #[inline(always)]
    pub fn word(self, address: usize) -> Option<usize> {
        self.words(address, 1)?.next()
    }

    #[inline(always)]
    pub fn uint(self, address: usize) -> Option<u32> {
        Some(u32::from_le_bytes(*self.bytes(address, 4)?.first_chunk()?))
    }

    /// A C string, cut at `limit` bytes.
    pub fn text<'a>(self, address: usize, limit: usize) -> Option<&'a [u8]> {
        const SMALLEST_PAGE: usize = 4096;
        let mut length = 0;
        while length < limit {
            let at = address.checked_add(length)?;
            let new_page = length == 0 || at.is_multiple_of(SMALLEST_PAGE);
            if (Self { checked: self.checked && new_page }).bytes(at, 1)? == [0] {
                break;
            }
            length += 1;
        }
        Self { checked: false }.bytes(address, length)
    }

    /// Pairs of a name and a value, without the final 0. `None` if it does not end within `limit`.
    pub fn properties(self, address: usize, limit: usize) -> Option<Vec<usize>> {
        let mut list = Vec::new();
        while list.len() < limit {
            let at = address.checked_add(list.len() * 8)?;
            match self.word(at)? {
                0 => return Some(list),
                name => list.extend([name, self.word(at + 8)?]),
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checked_reads_refuse_wild_pointers_and_follow_good_ones() {
        for wild in [0, 1, 0xdead_beef_0000, usize::MAX - 3] {
            assert!(Memory::CHECKED.word(wild).is_none());
            assert!(Memory::CHECKED.text(wild, 100).is_none());
            assert!(Memory::CHECKED.properties(wild, 100).is_none());
        }
        let list = [7_usize, 0, 0];
        assert_eq!(Memory::CHECKED.properties(list.as_ptr() as usize, 8), Some(vec![7, 0]));
        assert!(Memory::CHECKED.words(list.as_ptr() as usize, usize::MAX).is_none());
        assert_eq!(Memory::CHECKED.text(c"name".as_ptr() as usize, 3), Some(&b"nam"[..]));
    }
}
