//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// COLUMNS combines size columns at a time for as long as there are so many. It
// loads their starts, adds each row times its factor in V16, and stores them.
#define COLUMNS(size, top, row, done, LOAD, ADDROW, STORE) \
top: \
	CMP     $size, R2; \
	BLT     done; \
	LOAD; \
	MOVD    R3, R7; \
	MOVD    R5, R8; \
	MOVD    R6, R9; \
row: \
	VLD1R.P 8(R8), [V16.D2]; \
	ADDROW; \
	SUBS    $1, R9; \
	BNE     row; \
	STORE; \
	ADD     $(8*size), R3; \
	SUB     $size, R2; \
	B       top; \
done:

#define LOAD8  VLD1.P 64(R1), [V0.D2, V1.D2, V2.D2, V3.D2]
#define ADD8   VLD1.P (R7)(R4), [V8.D2, V9.D2, V10.D2, V11.D2]; BY(FMLA2, 8, 16, 0)
#define STORE8 VST1.P [V0.D2, V1.D2, V2.D2, V3.D2], 64(R0)

#define LOAD16  LOAD8; VLD1.P 64(R1), [V4.D2, V5.D2, V6.D2, V7.D2]
#define ADD16   FLDPQ 64(R7), (F12, F13); FLDPQ 96(R7), (F14, F15); ADD8; BY(FMLA2, 12, 16, 4)
#define STORE16 STORE8; VST1.P [V4.D2, V5.D2, V6.D2, V7.D2], 64(R0)

#define LOAD2  VLD1.P 16(R1), [V0.D2]
#define ADD2   VLD1.P (R7)(R4), [V8.D2]; FMLA2(8, 16, 0)
#define STORE2 VST1.P [V0.D2], 16(R0)

#define LOAD1  FMOVD (R1), F0
#define ADD1   VLD1.P (R7)(R4), [V8.D1]; FMLA2(8, 16, 0)
#define STORE1 FMOVD F0, (R0)

// func combineNEON(dst, start *float64, n int, m *float64, stride int, x *float64, rows int)
TEXT ·combineNEON(SB), NOSPLIT, $0-56
	MOVD dst+0(FP), R0
	MOVD start+8(FP), R1
	MOVD n+16(FP), R2
	MOVD m+24(FP), R3
	MOVD stride+32(FP), R4
	MOVD x+40(FP), R5
	MOVD rows+48(FP), R6
	LSL  $3, R4
	COLUMNS(16, top16, row16, done16, LOAD16, ADD16, STORE16)
	COLUMNS(8, top8, row8, done8, LOAD8, ADD8, STORE8)
	COLUMNS(2, top2, row2, done2, LOAD2, ADD2, STORE2)
	COLUMNS(1, top1, row1, done1, LOAD1, ADD1, STORE1)
	RET

// func dotsNEON(dst *float64, rows int, m *float64, stride int, x *float64, n int)
TEXT ·dotsNEON(SB), NOSPLIT, $0-48
	MOVD dst+0(FP), R0
	MOVD rows+8(FP), R1
	MOVD m+16(FP), R2
	MOVD stride+24(FP), R3

row:
	CLEAR4(0)
	MOVD R2, R4
	MOVD x+32(FP), R5
	MOVD n+40(FP), R6
	SUBS $8, R6
	BLT  sum

eight:
	VLD1.P 64(R4), [V4.D2, V5.D2, V6.D2, V7.D2]
	VLD1.P 64(R5), [V8.D2, V9.D2, V10.D2, V11.D2]
	EACH(FMLA2, 4, 8, 0)
	SUBS   $8, R6
	BGE    eight

sum:
	FADD2(0, 1, 0); FADD2(2, 3, 2); FADD2(0, 2, 0); FADDP(0, 0)
	ADDS $8, R6
	BEQ  store

one:
	FMOVD.P 8(R4), F4
	FMOVD.P 8(R5), F8
	FMADDD  F4, F0, F8, F0
	SUBS    $1, R6
	BNE     one

store:
	FMOVD   (R0), F1
	FADDD   F1, F0
	FMOVD.P F0, 8(R0)
	ADD     R3<<3, R2
	SUBS    $1, R1
	BNE     row
	RET

// GATHER loads into a vector the values of x at the next two columns.
#define GATHER(scalar, vector) \
	LDPW.P 8(R3), (R7, R8); \
	FMOVD  (R1)(R7<<3), scalar; \
	FMOVD  (R1)(R8<<3), F12; \
	VZIP1  V12.D2, vector, vector

// func sparseNEON(dst, start, x, values *float64, columns, widths *uint32, slices int)
TEXT ·sparseNEON(SB), NOSPLIT, $0-56
	MOVD dst+0(FP), R0
	MOVD start+8(FP), R9
	MOVD x+16(FP), R1
	MOVD values+24(FP), R2
	MOVD columns+32(FP), R3
	MOVD widths+40(FP), R4
	MOVD slices+48(FP), R5

slice:
	VLD1.P  64(R9), [V0.D2, V1.D2, V2.D2, V3.D2]
	MOVWU.P 4(R4), R6
	CBZ     R6, store

entries:
	VLD1.P 64(R2), [V4.D2, V5.D2, V6.D2, V7.D2]
	GATHER(F8, V8.D2); GATHER(F9, V9.D2); GATHER(F10, V10.D2); GATHER(F11, V11.D2)
	EACH(FMLA2, 4, 8, 0)
	SUBS   $1, R6
	BNE    entries

store:
	VST1.P [V0.D2, V1.D2, V2.D2, V3.D2], 64(R0)
	SUBS   $1, R5
	BNE    slice
	RET
