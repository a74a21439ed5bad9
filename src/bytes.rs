//! The plain values of a package: little-endian, unaligned, and checked against the bytes that are left.

use glam::{DMat4, Vec2, Vec3};

/// A result whose error describes invalid stored bytes, worded to end a longer message.
pub(crate) type Checked<T> = Result<T, String>;

pub(crate) fn ensure(holds: bool, fault: &str) -> Checked<()> {
    if holds { Ok(()) } else { Err(fault.into()) }
}

/// A value of a fixed size.
pub(crate) trait Stored: Copy {
    const SIZE: usize;
    fn write(self, out: &mut Vec<u8>);
    /// `bytes` has the value's size.
    fn read(bytes: &[u8]) -> Self;
}

macro_rules! stored_numbers {
    ($($number:ty),*) => {$(
        impl Stored for $number {
            const SIZE: usize = size_of::<Self>();

            fn write(self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_le_bytes());
            }

            #[inline(always)]
            fn read(bytes: &[u8]) -> Self {
                Self::from_le_bytes(bytes.try_into().unwrap_or_default())
            }
        }
    )*};
}

stored_numbers!(u8, u16, u32, u64, f32, f64);

impl<T: Stored, const N: usize> Stored for [T; N] {
    const SIZE: usize = N * T::SIZE;

    fn write(self, out: &mut Vec<u8>) {
        self.into_iter().for_each(|item| item.write(out));
    }

    #[inline(always)]
    fn read(bytes: &[u8]) -> Self {
        std::array::from_fn(|at| T::read(&bytes[at * T::SIZE..][..T::SIZE]))
    }
}

macro_rules! stored_as {
    ($($value:ty => $array:ty, $to_array:ident, $from_array:expr;)*) => {$(
        impl Stored for $value {
            const SIZE: usize = <$array>::SIZE;

            fn write(self, out: &mut Vec<u8>) {
                self.$to_array().write(out);
            }

            #[inline(always)]
            fn read(bytes: &[u8]) -> Self {
                $from_array(<$array>::read(bytes))
            }
        }
    )*};
}

stored_as! {
    Vec2 => [f32; 2], to_array, Vec2::from_array;
    Vec3 => [f32; 3], to_array, Vec3::from_array;
    DMat4 => [f64; 16], to_cols_array, |columns| DMat4::from_cols_array(&columns);
}

#[derive(Default)]
pub(crate) struct Writer(pub(crate) Vec<u8>);

impl Writer {
    pub(crate) fn put(&mut self, value: impl Stored) -> &mut Self {
        value.write(&mut self.0);
        self
    }

    /// A count that overflows `u32` also makes its section too long, which is rejected.
    pub(crate) fn count(&mut self, count: usize) -> &mut Self {
        self.put(count as u32)
    }

    /// A count, then the values.
    pub(crate) fn list<T: Stored>(&mut self, values: &[T]) -> &mut Self {
        self.count(values.len());
        values.iter().for_each(|value| value.write(&mut self.0));
        self
    }

    pub(crate) fn text(&mut self, text: &str) -> &mut Self {
        self.list(text.as_bytes())
    }
}

pub(crate) struct Reader<'a>(pub(crate) &'a [u8]);

impl<'a> Reader<'a> {
    pub(crate) fn bytes(&mut self, count: usize) -> Checked<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(|| "a count reaches past its end".into())
    }

    pub(crate) fn take<T: Stored>(&mut self) -> Checked<T> {
        self.bytes(T::SIZE).map(T::read)
    }

    pub(crate) fn count(&mut self) -> Checked<usize> {
        Ok(self.take::<u32>()? as usize)
    }

    pub(crate) fn flag(&mut self) -> Checked<bool> {
        self.choice(&[false, true])
    }

    /// The member of `choices` that the next byte indexes.
    pub(crate) fn choice<T: Copy>(&mut self, choices: &[T]) -> Checked<T> {
        let byte = self.take::<u8>()?;
        choices.get(usize::from(byte)).copied().ok_or_else(|| format!("{byte} is not a valid enum value"))
    }

    /// Nothing is allocated until the bytes are known to be there.
    pub(crate) fn values<T: Stored>(&mut self) -> Checked<impl ExactSizeIterator<Item = T> + use<'a, T>> {
        let count = self.count()?;
        Ok(self.bytes(count.saturating_mul(T::SIZE))?.chunks_exact(T::SIZE).map(T::read))
    }

    pub(crate) fn list<T: Stored>(&mut self) -> Checked<Vec<T>> {
        Ok(self.values()?.collect())
    }

    /// Reads a count, then that many records. Each must take some bytes, so that a corrupt count soon fails.
    pub(crate) fn records<T>(&mut self, mut read: impl FnMut(&mut Self) -> Checked<T>) -> Checked<Vec<T>> {
        (0..self.count()?).map(|_| read(self)).collect()
    }

    pub(crate) fn text(&mut self) -> Checked<&'a str> {
        let length = self.count()?;
        let text = str::from_utf8(self.bytes(length)?).ok().filter(|text| !text.contains('\0'));
        text.ok_or_else(|| "a text is not UTF-8, or holds a NUL".into())
    }

    pub(crate) fn finish(self) -> Checked<()> {
        ensure(self.0.is_empty(), "there are bytes after its end")
    }
}
