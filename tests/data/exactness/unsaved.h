#define UNSAVED 100
