/* Follows a series on a Cortex-M4 with no operating system, and forecasts it. */
#include <stdio.h>
#include <stdlib.h>

#include "model.h"

static const double history[] = {
#include "history.txt"
};

static int forecast(void) {
	static model_state state;
	double next[3];
	model_init(&state);
	for (size_t t = 0; t < sizeof history / sizeof *history; t++) {
		if (model_observe(&state, &history[t]) != MODEL_OK) return 1;
	}
	if (model_forecast(&state, 3, NULL, next) != MODEL_OK) return 1;
	for (int t = 0; t < 3; t++) printf("%.5f\n", next[t]);
	return 0;
}

/* The processor starts here, with its floating-point unit off. The C library's start then calls main. */
void _start(void);

static void reset(void) {
	*(volatile uint32_t *)0xE000ED88 |= 0xF << 20;
	__asm__ volatile("dsb; isb");
	_start();
}

__attribute__((section(".vectors"), used)) static const struct {
	uint32_t stack;
	void (*reset)(void);
} vectors = {0x20010000, reset};

int main(void) { return forecast(); }
