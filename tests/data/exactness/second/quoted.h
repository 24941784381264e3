#define QUOTED 100
