//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// One row of an 8×6 strip, whose sums are three registers from d: V28 to V30
// hold a row of B, and V24 to V27 a row of A.
#define ROW(m, lane, d) FMLALANE(28, m, lane, d); FMLALANE(29, m, lane, d+1); FMLALANE(30, m, lane, d+2)

#define CLEAR(d) ZERO2(0, 0, d); ZERO2(0, 0, d+1); ZERO2(0, 0, d+2)

// Adds alpha, in V31, times the sums from register n to a row of C.
#define STORE(n) \
	VLD1 (R7), [V28.D2, V29.D2, V30.D2]; \
	FMLA2(n, 31, 28); FMLA2(n+1, 31, 29); FMLA2(n+2, 31, 30); \
	VST1 [V28.D2, V29.D2, V30.D2], (R7); \
	ADD  R1, R7

// func tileNEON(c *float64, stride int, alpha float64, a, b *float64, depth int)
TEXT ·tileNEON(SB), NOSPLIT, $0-48
	MOVD c+0(FP), R0
	MOVD stride+8(FP), R1
	MOVD alpha+16(FP), R2
	MOVD b+32(FP), R3
	LSL  $3, R1
	VDUP R2, V31.D2
	MOVD $192, R8       // bytes in a row of a panel
	MOVD $4, R9         // strips

strip:
	CLEAR(0); CLEAR(3); CLEAR(6); CLEAR(9); CLEAR(12); CLEAR(15); CLEAR(18); CLEAR(21)
	MOVD a+24(FP), R4
	MOVD R3, R5
	MOVD depth+40(FP), R6

step:
	VLD1.P (R4)(R8), [V24.D2, V25.D2, V26.D2, V27.D2]
	VLD1.P (R5)(R8), [V28.D2, V29.D2, V30.D2]
	ROW(24, 0, 0); ROW(24, 1, 3); ROW(25, 0, 6); ROW(25, 1, 9)
	ROW(26, 0, 12); ROW(26, 1, 15); ROW(27, 0, 18); ROW(27, 1, 21)
	SUBS   $1, R6
	BNE    step

	MOVD R0, R7
	STORE(0); STORE(3); STORE(6); STORE(9); STORE(12); STORE(15); STORE(18); STORE(21)
	ADD  $48, R0
	ADD  $48, R3
	SUBS $1, R9
	BNE  strip
	RET

// tanh takes four vectors together, each in one of these groups of registers.
#define DRIVE 0
#define REST 4
#define SCALE 8
#define SQUARE 12
#define SUM 16
#define TEMP 20

// K is the constant in hand. WITH has a group and K as operands, and FROM has K alone.
#define K 24
#define NEXT VLD1R.P 8(R6), [V24.D2]
#define WITH(op, n, d) BY(op, n, K, d)
#define FROM(op, d) op(K, K, d); op(K, K, d+1); op(K, K, d+2); op(K, K, d+3)

// The method is that of tanhLeak in _asm/elementwise.go. The constants come in
// the order of tanhConstants, and n is a multiple of 8.
//
// func tanhLeakNEON(dst, z, previous, leak *float64, n int, constants *float64)
TEXT ·tanhLeakNEON(SB), NOSPLIT, $0-48
	MOVD dst+0(FP), R0
	MOVD z+8(FP), R1
	MOVD previous+16(FP), R2
	MOVD leak+24(FP), R3
	MOVD n+32(FP), R4

eight:
	MOVD   constants+40(FP), R6
	VLD1.P 64(R1), [V0.D2, V1.D2, V2.D2, V3.D2]

	// min(|z|, 20) = n·ln(2)/2 + r, and SCALE = (2ⁿ - 1)/2
	EACH(FABS2, DRIVE, DRIVE, REST)
	NEXT; WITH(FMIN2, REST, REST)
	NEXT; FROM(COPY2, SCALE); FROM(COPY2, TEMP)
	NEXT; WITH(FMLA2, REST, SCALE); EACH(FSUB2, SCALE, TEMP, TEMP)
	NEXT; WITH(FMLS2, TEMP, REST)
	EACH(SHL52, SCALE, SCALE, SCALE)
	NEXT; WITH(FSUB2, SCALE, SCALE)

	// REST = P and SUM = Q
	EACH(FMUL2, REST, REST, SQUARE)
	NEXT; WITH(FADD2, SQUARE, SUM)
	NEXT; FROM(COPY2, TEMP); EACH(FMLA2, SUM, SQUARE, TEMP); EACH(FMUL2, TEMP, REST, REST); FROM(COPY2, SUM)
	NEXT; FROM(COPY2, TEMP)
	NEXT; WITH(FMLA2, SQUARE, TEMP); EACH(FMLA2, TEMP, SQUARE, SUM)

	// tanh z = (s + P)/(s + Q), where s = SCALE·(Q + P), with the sign of z
	EACH(FADD2, SUM, REST, TEMP); EACH(FMLA2, SCALE, TEMP, REST); EACH(FMLA2, SCALE, TEMP, SUM)
	EACH(FDIV2, REST, SUM, TEMP)
	NEXT; WITH(BIT2, DRIVE, TEMP)

	VLD1.P 64(R2), [V0.D2, V1.D2, V2.D2, V3.D2]
	VLD1.P 64(R3), [V4.D2, V5.D2, V6.D2, V7.D2]
	EACH(FMLS2, REST, DRIVE, DRIVE); EACH(FMLA2, REST, TEMP, DRIVE)
	VST1.P [V0.D2, V1.D2, V2.D2, V3.D2], 64(R0)
	SUBS   $8, R4
	BNE    eight
	RET
