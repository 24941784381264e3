#define CPP_ONLY 100
