//! Chooses the instruction set at run time.

use crate::error::{Error, Result};
use fearless_simd::Level;
use std::fmt;
use std::str::FromStr;
use std::sync::OnceLock;

/// An instruction set for the kernels. All give bit-identical results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SimdLevel {
    /// The reference code, one joint at a time. Every machine has it.
    Plain,
    /// x86 with SSE2.
    Sse2,
    /// x86 with SSE4.2.
    Sse42,
    /// x86 with AVX2.
    Avx2,
    /// x86 with the AVX-512 of Ice Lake and Zen 4.
    Avx512,
    /// 64-bit Arm.
    Neon,
    /// WebAssembly with `simd128`.
    Wasm,
}

const VARIABLE: &str = "LISSOM_SIMD";

impl SimdLevel {
    const SLOWEST_FIRST: [Self; 7] =
        [Self::Plain, Self::Sse2, Self::Sse42, Self::Avx2, Self::Avx512, Self::Neon, Self::Wasm];

    /// The levels that this machine has, slowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        Self::SLOWEST_FIRST.into_iter().filter(|level| level.is_available())
    }

    /// Whether this machine has the level.
    pub fn is_available(self) -> bool {
        self == Self::Plain || self.token().is_some()
    }

    /// The level that `LISSOM_SIMD` names, or else the fastest. The variable is read once.
    pub fn automatic() -> Result<Self> {
        static CHOICE: OnceLock<Result<SimdLevel>> = OnceLock::new();
        let choose = || match std::env::var_os(VARIABLE).filter(|name| !name.is_empty()) {
            None => Ok(Self::available().last().unwrap_or(Self::Plain)),
            Some(name) => (name.to_string_lossy().parse().and_then(Self::required))
                .map_err(|cause| Error::Unsupported(format!("{VARIABLE}: {cause}"))),
        };
        CHOICE.get_or_init(|| crate::memory::process_lifetime(choose)).clone()
    }

    /// The name that `LISSOM_SIMD` takes.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Sse2 => "sse2",
            Self::Sse42 => "sse4.2",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
            Self::Neon => "neon",
            Self::Wasm => "wasm",
        }
    }

    pub(super) fn required(self) -> Result<Self> {
        if self.is_available() { Ok(self) } else { Err(not_here(self.name())) }
    }

    /// The token that proves that the machine has the level; `None` for the plain one.
    pub(super) fn token(self) -> Option<Level> {
        match self {
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Sse2 => Level::new().as_sse2().map(Level::Sse2),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Sse42 => Level::new().as_sse4_2().map(Level::Sse4_2),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Avx2 => Level::new().as_avx2().map(Level::Avx2),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Avx512 => Level::new().as_avx512().map(Level::Avx512),
            #[cfg(target_arch = "aarch64")]
            Self::Neon => Level::new().as_neon().map(Level::Neon),
            #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
            Self::Wasm => Level::new().as_wasm_simd128().map(Level::WasmSimd128),
            _ => None,
        }
    }
}

fn not_here(name: &str) -> Error {
    let here: Vec<_> = SimdLevel::available().map(SimdLevel::name).collect();
    Error::Unsupported(format!("this machine has no SIMD level '{name}'; it has {}", here.join(", ")))
}

impl FromStr for SimdLevel {
    type Err = Error;

    /// Ignores case and punctuation, so that `AVX-512` and `sse4_2` are accepted too.
    fn from_str(name: &str) -> Result<Self> {
        let bare = |name: &str| name.replace(['.', '-', '_', ' '], "").to_ascii_lowercase();
        Self::SLOWEST_FIRST
            .into_iter()
            .find(|level| bare(level.name()) == bare(name))
            .ok_or_else(|| not_here(name))
    }
}

impl fmt::Display for SimdLevel {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
