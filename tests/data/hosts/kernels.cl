typedef struct { float mass; float3 place; } Body;
typedef struct { int first, count; } Span;

kernel void brighten(global float *pixels, float gain, local float *room) {}
kernel void attract(Body body, Span span) {}
__attribute__((reqd_work_group_size(8, 8, 1)))
kernel void tiled(global int *cells, ulong count) {}
