// A small image pipeline: the kernels that `make demo` reports on.

#define RADIUS 3

/// The brightness of a linear RGB pixel.
static float luma(float4 pixel)
{
    return dot(pixel.xyz, (float3)(0.2126f, 0.7152f, 0.0722f));
}

kernel void blur_rows(global const float4 *in, global float4 *out, int width)
{
    const int x = get_global_id(0), row = get_global_id(1) * width;
    float4 sum = 0.0f;
    for (int offset = -RADIUS; offset <= RADIUS; offset++)
        sum += in[row + clamp(x + offset, 0, width - 1)];
    out[row + x] = sum / (2 * RADIUS + 1);
}

kernel void expose(global float4 *pixels, float stops)
{
    const size_t index = get_global_id(0);
    const float4 pixel = pixels[index] * exp2(stops);
    // The literal has no `f`, so this is done in double precision.
    pixels[index] = pixel / (float)(luma(pixel) * 0.8 + 1.0f);
}

kernel void histogram(global const float4 *pixels, global uint *bins)
{
    local uint counts[256];
    const size_t lane = get_local_id(0);
    counts[lane] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&counts[convert_uchar_sat(luma(pixels[get_global_id(0)]) * 255.0f)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&bins[lane], counts[lane]);
}
