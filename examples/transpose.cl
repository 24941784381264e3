// Transposes a square image of 1024 pixels a side, one tile in each work-group.
#define SIDE 1024
#define TILE 32

kernel __attribute__((reqd_work_group_size(TILE, 8, 1)))
void transpose(global const float *in, global float *out)
{
    local float tile[TILE][TILE];
    const uint x = get_local_id(0);
    const uint left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    for (uint y = get_local_id(1); y < TILE; y += 8)
        tile[y][x] = in[(top + y) * SIDE + left + x];
    for (uint y = get_local_id(1); y < TILE; y += 8)
        out[(left + y) * SIDE + top + x] = tile[x][y];
}
