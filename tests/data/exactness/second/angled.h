#define ANGLED 100
