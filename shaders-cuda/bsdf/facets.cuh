// The GGX distribution (Walter et al. 2007), with height-correlated masking (Heitz 2014).
#pragma once

#include "../warp.cuh"

// Microfacets around +Z, seen from one direction above them.
struct Facets {
    Vector view;
    // Of a perfect mirror, only `sample` means anything.
    bool sharp;
    // Along x and y.
    Row<float, 2> widths, narrowness;
    // The length of the view, scaled by the widths.
    float stretch;

    // `along` is at least `across`.
    static INLINE Facets of(Vector view, float along, float across) {
        Row<float, 2> widths = {fmaxf(along, SHARPEST), fmaxf(across, SHARPEST)};
        Vector stretched = scaled(view, widths);
        return {view,
                along < SHARPEST,
                widths,
                {recip(widths[0]), recip(widths[1])},
                sqrtf(dot(stretched, stretched))};
    }

    // A normal, with the chance that the view sees it (Dupuy and Benyoub 2023).
    INLINE Vector sample(Row<float, 2> numbers) const {
        if (sharp) return {0.0f, 0.0f, 1.0f};
        Vector stretched = scaled(view, widths) * recip(stretch);
        Vector normal = scaled(warp::cone(stretched.z + 1.0f, numbers) + stretched, widths);
        return normalize({normal.x, normal.y, fmaxf(normal.z, 1e-10f)});
    }

    // The density with which `sample` draws the unit vector `normal`, over its cosine to the view.
    INLINE float density(Vector normal) const {
        Vector slopes = scaled(normal, narrowness);
        float spread = dot(slopes, slopes);
        return narrowness[0] * narrowness[1] * (2.0f / PI) / (spread * spread * (view.z + stretch));
    }

    // The chance that a facet which the view sees is also seen from `direction`, on either side.
    INLINE float unshadowed(Vector direction) const {
        Vector stretched = scaled(direction, widths);
        float height = fabsf(direction.z);
        float both = fmaf(height, stretch, view.z * sqrtf(dot(stretched, stretched)));
        return height * (view.z + stretch) / both;
    }

    INLINE Vector reflect(Vector normal) const { return scale_add(normal, dot(view, normal) * 2.0f, -view); }

    static INLINE Vector scaled(Vector vector, Row<float, 2> by) {
        return {vector.x * by[0], vector.y * by[1], vector.z};
    }
};
