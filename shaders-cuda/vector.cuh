// Scalar and vector maths, with the roundings of src/simd.
//
// The compiler may not contract, so a product is fused only where it says `fmaf`, as on the CPU.
#pragma once

#define INLINE __device__ __forceinline__

using u8 = unsigned char;
using i32 = int;
using u32 = unsigned int;
using u64 = unsigned long long;

// Rust's [T; N].
template <typename T, u32 N> struct Row {
    T values[N];

    INLINE T& operator[](u32 index) { return values[index]; }
    INLINE const T& operator[](u32 index) const { return values[index]; }
};

// Rust's [f32; 3]: a point, a direction or a colour.
struct Vector {
    float x, y, z;
};

using Matrix = Row<Vector, 3>;

// Also for -0.
INLINE bool is_negative(float value) { return __float_as_int(value) < 0; }

INLINE float flip_by(float value, float sign) {
    return __uint_as_float(__float_as_uint(value) ^ (__float_as_uint(sign) & 0x80000000u));
}

INLINE float saturate(float value) { return fminf(fmaxf(value, 0.0f), 1.0f); }
INLINE float lerp(float from, float to, float share) { return fmaf(to - from, share, from); }
INLINE float recip(float value) { return __frcp_rn(value); }
INLINE float recip_sqrt(float value) { return sqrtf(value) * recip(value); }

INLINE Vector splat(float value) { return {value, value, value}; }
INLINE Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
INLINE Vector operator-(Vector a, Vector b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
INLINE Vector operator*(Vector a, Vector b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
INLINE Vector operator*(Vector a, float factor) { return a * splat(factor); }
INLINE Vector operator-(Vector a) { return {-a.x, -a.y, -a.z}; }

INLINE float dot(Vector a, Vector b) { return fmaf(a.x, b.x, fmaf(a.y, b.y, a.z * b.z)); }

// As glam rounds it, where the Rust works on one ray.
INLINE float unfused_dot(Vector a, Vector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

INLINE Vector cross(Vector a, Vector b) {
    return {fmaf(a.y, b.z, -(a.z * b.y)), fmaf(a.z, b.x, -(a.x * b.z)), fmaf(a.x, b.y, -(a.y * b.x))};
}

INLINE Vector mul_add(Vector a, Vector factor, Vector term) {
    return {fmaf(a.x, factor.x, term.x), fmaf(a.y, factor.y, term.y), fmaf(a.z, factor.z, term.z)};
}

INLINE Vector scale_add(Vector a, float factor, Vector term) { return mul_add(a, splat(factor), term); }
INLINE Vector normalize(Vector a) { return a * recip_sqrt(dot(a, a)); }
// One Newton step, which stops a unit vector drifting over many bounces.
INLINE Vector renormalize(Vector a) { return a * fmaf(dot(a, a), -0.5f, 1.5f); }
INLINE Vector abs(Vector a) { return {fabsf(a.x), fabsf(a.y), fabsf(a.z)}; }

INLINE Vector min(Vector a, float ceiling) {
    return {fminf(a.x, ceiling), fminf(a.y, ceiling), fminf(a.z, ceiling)};
}

INLINE float mean(Vector a) { return (a.x + a.y + a.z) * (1.0f / 3.0f); }
INLINE float min_component(Vector a) { return fminf(fminf(a.x, a.y), a.z); }
INLINE float max_component(Vector a) { return fmaxf(fmaxf(a.x, a.y), a.z); }

INLINE Vector flip_by(Vector a, float sign) {
    return {flip_by(a.x, sign), flip_by(a.y, sign), flip_by(a.z, sign)};
}

// The operator `?:` would choose between addresses, which moves both vectors out of registers.
INLINE Vector select(bool first, Vector a, Vector b) {
    return {first ? a.x : b.x, first ? a.y : b.y, first ? a.z : b.z};
}

INLINE Vector by_rows(Vector a, const Matrix& rows) {
    return {dot(rows[0], a), dot(rows[1], a), dot(rows[2], a)};
}

INLINE Vector by_columns(Vector a, const Matrix& columns) {
    return scale_add(columns[0], a.x, scale_add(columns[1], a.y, columns[2] * a.z));
}
