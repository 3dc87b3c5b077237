//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// It takes eight columns. V0 to V3 hold their first row, and V4 to V7 their mean.
//
// func centerNEON(dst, mean, src *float64, stride int, share, scale *float64, rows int)
TEXT ·centerNEON(SB), NOSPLIT, $0-56
	MOVD src+16(FP), R0
	MOVD stride+24(FP), R1
	MOVD share+32(FP), R2
	MOVD rows+48(FP), R3
	LSL  $3, R1
	VLD1 (R0), [V0.D2, V1.D2, V2.D2, V3.D2]
	CLEAR4(4)

sum:
	VLD1.P  (R0)(R1), [V8.D2, V9.D2, V10.D2, V11.D2]
	VLD1R.P 8(R2), [V12.D2]
	EACH(FSUB2, 8, 0, 8); BY(FMLA2, 8, 12, 4)
	SUBS    $1, R3
	BNE     sum

	MOVD mean+8(FP), R4
	VST1 [V4.D2, V5.D2, V6.D2, V7.D2], (R4)
	MOVD dst+0(FP), R4
	MOVD src+16(FP), R0
	MOVD scale+40(FP), R2
	MOVD rows+48(FP), R3
	MOVD $192, R5 // bytes in a row of a panel

write:
	VLD1.P  (R0)(R1), [V8.D2, V9.D2, V10.D2, V11.D2]
	VLD1R.P 8(R2), [V12.D2]
	EACH(FSUB2, 8, 0, 8); EACH(FSUB2, 8, 4, 8); BY(FMUL2, 8, 12, 8)
	VST1.P  [V8.D2, V9.D2, V10.D2, V11.D2], (R4)(R5)
	SUBS    $1, R3
	BNE     write
	RET

// THIRD reflects the next eight columns of a row, and adds to their sums. Their
// registers begin n after the first of the steps, V0, and of the sums, V12.
#define THIRD(n) \
	VLD1   (R0), [V24.D2, V25.D2, V26.D2, V27.D2]; \
	BY(FMLA2, n, 28, 24); \
	VST1.P [V24.D2, V25.D2, V26.D2, V27.D2], 64(R0); \
	BY(FMLA2, 24, 29, n+12)

// FLUSH adds the four sums from register n to the next eight values at R5.
#define FLUSH(n) \
	VLD1   (R5), [V24.D2, V25.D2, V26.D2, V27.D2]; \
	EACH(FADD2, 24, n, 24); \
	VST1.P [V24.D2, V25.D2, V26.D2, V27.D2], 64(R5)

// func reflectNEON(panel *float64, rows, pivot, next int, unit float64, step, dots *float64)
TEXT ·reflectNEON(SB), NOSPLIT, $0-56
	MOVD   panel+0(FP), R0
	MOVD   rows+8(FP), R1
	MOVD   pivot+16(FP), R2
	MOVD   next+24(FP), R3
	FMOVD  unit+32(FP), F31
	MOVD   step+40(FP), R4
	MOVD   dots+48(FP), R5
	ADD    R3<<3, R4, R6
	VLD1R  (R6), [V30.D2]
	VLD1.P 64(R4), [V0.D2, V1.D2, V2.D2, V3.D2]
	VLD1.P 64(R4), [V4.D2, V5.D2, V6.D2, V7.D2]
	VLD1   (R4), [V8.D2, V9.D2, V10.D2, V11.D2]
	CLEAR4(12); CLEAR4(16); CLEAR4(20)
	ADD    R2<<3, R0, R2
	ADD    R3<<3, R0, R3
	MOVD   $192, R6

row:
	VLD1R   (R2), [V28.D2]     // the pivot
	VLD1R.P (R3)(R6), [V29.D2] // the next entry
	FMLA2(28, 30, 29)
	THIRD(0); THIRD(4); THIRD(8)
	FMULD   F31, F28
	FMOVD.P F28, 192(R2)
	SUBS    $1, R1
	BNE     row

	FLUSH(12); FLUSH(16); FLUSH(20)
	RET

#define SQUARE(n) VLD1.P 64(R0), [V24.D2, V25.D2, V26.D2, V27.D2]; EACH(FMLA2, 24, 24, n)

// func squaresNEON(sums, panel *float64, rows int)
TEXT ·squaresNEON(SB), NOSPLIT, $0-24
	MOVD sums+0(FP), R5
	MOVD panel+8(FP), R0
	MOVD rows+16(FP), R1
	CLEAR4(0); CLEAR4(4); CLEAR4(8)

row:
	SQUARE(0); SQUARE(4); SQUARE(8)
	SUBS $1, R1
	BNE  row

	FLUSH(0); FLUSH(4); FLUSH(8)
	RET
