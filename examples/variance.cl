// The kernel that docs/tutorial.md tunes.

#ifndef FRAMES
#define FRAMES 320
#endif

/// How far each pixel strays from its mean over a burst of frames.
kernel void variance(global const float *frames, global float *out, uint pixels)
{
    const uint pixel = get_global_id(0);
    float samples[FRAMES];
    float sum = 0.0f;
#pragma unroll
    for (uint frame = 0; frame < FRAMES; frame++) {
        samples[frame] = frames[frame * pixels + pixel];
        sum += samples[frame];
    }
    const float mean = sum / FRAMES;
    float squares = 0.0f;
#pragma unroll
    for (uint frame = 0; frame < FRAMES; frame++)
        squares += (samples[frame] - mean) * (samples[frame] - mean);
    out[pixel] = squares / FRAMES;
}
