#define ON_DISK 100
