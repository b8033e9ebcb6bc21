//! AVX2 and AVX-512 registers as [`Vector`]s.

use std::arch::x86_64::*;

use super::vector::Vector;

/// Implements [`Vector`] from one expression for each method.
macro_rules! vector {
    ($vector:ty, $real:ty, $(fn $name:ident($($parameters:tt)*) $(-> $result:ty)? = $body:expr;)+) => {
        impl Vector for $vector {
            type Real = $real;
            const LANES: usize = size_of::<$vector>() / size_of::<$real>();

            $(
                #[inline(always)]
                unsafe fn $name($($parameters)*) $(-> $result)? {
                    // SAFETY: the caller vouches for the instruction set and for the lanes touched.
                    unsafe { $body }
                }
            )+

            #[inline(always)]
            unsafe fn prefetch(address: *const $real) {
                // SAFETY: a prefetch never faults, and every x86-64 CPU has it.
                unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
            }
        }
    };
}

/// A bit for each of the first `lanes` lanes.
#[inline(always)]
fn bit_mask(lanes: usize) -> u32 {
    (1 << lanes) - 1
}

/// All ones in the first `words` of eight 32-bit words.
#[inline]
#[target_feature(enable = "avx2")]
fn word_mask(words: usize) -> __m256i {
    _mm256_cmpgt_epi32(_mm256_set1_epi32(words as i32), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7))
}

vector! {
    __m512d, f64,
    fn alternate(even: f64, odd: f64) -> Self = _mm512_unpacklo_pd(Self::splat(even), Self::splat(odd));
    fn splat(value: f64) -> Self = _mm512_set1_pd(value);
    fn load(from: *const f64) -> Self = _mm512_loadu_pd(from);
    fn store(self, to: *mut f64) = _mm512_storeu_pd(to, self);
    fn load_first(from: *const f64, lanes: usize) -> Self = _mm512_maskz_loadu_pd(bit_mask(lanes) as u8, from);
    fn store_first(self, to: *mut f64, lanes: usize) = _mm512_mask_storeu_pd(to, bit_mask(lanes) as u8, self);
    fn add(self, other: Self) -> Self = _mm512_add_pd(self, other);
    fn mul(self, other: Self) -> Self = _mm512_mul_pd(self, other);
    fn mul_add(self, factor: Self, addend: Self) -> Self = _mm512_fmadd_pd(self, factor, addend);
    fn abs(self) -> Self = _mm512_abs_pd(self);
    fn max(self, other: Self) -> Self = _mm512_max_pd(self, other);
    fn swap_pairs(self) -> Self = _mm512_permute_pd::<0b0101_0101>(self);
    fn equal_lanes(self, other: Self) -> u32 = _mm512_cmp_pd_mask::<_CMP_EQ_OQ>(self, other).into();
}

vector! {
    __m512, f32,
    fn alternate(even: f32, odd: f32) -> Self = _mm512_unpacklo_ps(Self::splat(even), Self::splat(odd));
    fn splat(value: f32) -> Self = _mm512_set1_ps(value);
    fn load(from: *const f32) -> Self = _mm512_loadu_ps(from);
    fn store(self, to: *mut f32) = _mm512_storeu_ps(to, self);
    fn load_first(from: *const f32, lanes: usize) -> Self = _mm512_maskz_loadu_ps(bit_mask(lanes) as u16, from);
    fn store_first(self, to: *mut f32, lanes: usize) = _mm512_mask_storeu_ps(to, bit_mask(lanes) as u16, self);
    fn add(self, other: Self) -> Self = _mm512_add_ps(self, other);
    fn mul(self, other: Self) -> Self = _mm512_mul_ps(self, other);
    fn mul_add(self, factor: Self, addend: Self) -> Self = _mm512_fmadd_ps(self, factor, addend);
    fn abs(self) -> Self = _mm512_abs_ps(self);
    fn max(self, other: Self) -> Self = _mm512_max_ps(self, other);
    fn swap_pairs(self) -> Self = _mm512_permute_ps::<0b1011_0001>(self);
    fn equal_lanes(self, other: Self) -> u32 = _mm512_cmp_ps_mask::<_CMP_EQ_OQ>(self, other).into();
}

vector! {
    __m256d, f64,
    fn alternate(even: f64, odd: f64) -> Self = _mm256_unpacklo_pd(Self::splat(even), Self::splat(odd));
    fn splat(value: f64) -> Self = _mm256_set1_pd(value);
    fn load(from: *const f64) -> Self = _mm256_loadu_pd(from);
    fn store(self, to: *mut f64) = _mm256_storeu_pd(to, self);
    fn load_first(from: *const f64, lanes: usize) -> Self = _mm256_maskload_pd(from, word_mask(2 * lanes));
    fn store_first(self, to: *mut f64, lanes: usize) = _mm256_maskstore_pd(to, word_mask(2 * lanes), self);
    fn add(self, other: Self) -> Self = _mm256_add_pd(self, other);
    fn mul(self, other: Self) -> Self = _mm256_mul_pd(self, other);
    fn mul_add(self, factor: Self, addend: Self) -> Self = _mm256_fmadd_pd(self, factor, addend);
    fn abs(self) -> Self = _mm256_andnot_pd(Self::splat(-0.0), self);
    fn max(self, other: Self) -> Self = _mm256_max_pd(self, other);
    fn swap_pairs(self) -> Self = _mm256_permute_pd::<0b0101>(self);
    fn equal_lanes(self, other: Self) -> u32 = _mm256_movemask_pd(_mm256_cmp_pd::<_CMP_EQ_OQ>(self, other)) as u32;
}

vector! {
    __m256, f32,
    fn alternate(even: f32, odd: f32) -> Self = _mm256_unpacklo_ps(Self::splat(even), Self::splat(odd));
    fn splat(value: f32) -> Self = _mm256_set1_ps(value);
    fn load(from: *const f32) -> Self = _mm256_loadu_ps(from);
    fn store(self, to: *mut f32) = _mm256_storeu_ps(to, self);
    fn load_first(from: *const f32, lanes: usize) -> Self = _mm256_maskload_ps(from, word_mask(lanes));
    fn store_first(self, to: *mut f32, lanes: usize) = _mm256_maskstore_ps(to, word_mask(lanes), self);
    fn add(self, other: Self) -> Self = _mm256_add_ps(self, other);
    fn mul(self, other: Self) -> Self = _mm256_mul_ps(self, other);
    fn mul_add(self, factor: Self, addend: Self) -> Self = _mm256_fmadd_ps(self, factor, addend);
    fn abs(self) -> Self = _mm256_andnot_ps(Self::splat(-0.0), self);
    fn max(self, other: Self) -> Self = _mm256_max_ps(self, other);
    fn swap_pairs(self) -> Self = _mm256_permute_ps::<0b1011_0001>(self);
    fn equal_lanes(self, other: Self) -> u32 = _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_EQ_OQ>(self, other)) as u32;
}
