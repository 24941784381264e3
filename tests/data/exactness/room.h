// Turns a number into the kernel's bytes of LDS, which every view shows.
#define ROOM(bytes) local volatile char room[bytes]; room[n] = 1
// No fault.
