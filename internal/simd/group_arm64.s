//go:build !purego

#include "textflag.h"
#include "neon_arm64.h"

// These kernels take four rows of a group at a time, whose sums fill V0 to V15. They
// come from R1 and go to R0.
#define LOADSUMS \
	VLD1.P 64(R1), [V0.D2, V1.D2, V2.D2, V3.D2]; \
	VLD1.P 64(R1), [V4.D2, V5.D2, V6.D2, V7.D2]; \
	VLD1.P 64(R1), [V8.D2, V9.D2, V10.D2, V11.D2]; \
	VLD1.P 64(R1), [V12.D2, V13.D2, V14.D2, V15.D2]

#define STORESUMS \
	VST1.P [V0.D2, V1.D2, V2.D2, V3.D2], 64(R0); \
	VST1.P [V4.D2, V5.D2, V6.D2, V7.D2], 64(R0); \
	VST1.P [V8.D2, V9.D2, V10.D2, V11.D2], 64(R0); \
	VST1.P [V12.D2, V13.D2, V14.D2, V15.D2], 64(R0)

// ADDROW adds the row of x in V20 to V23, times one lane of register m, to the four sums from d.
#define ADDROW(m, lane, d) \
	FMLALANE(20, m, lane, d); FMLALANE(21, m, lane, d+1); FMLALANE(22, m, lane, d+2); FMLALANE(23, m, lane, d+3)

// ENTRY is ADDROW for the row that a register names.
#define ENTRY(column, m, lane, d) \
	ADD  column<<6, R2, column; \
	VLD1 (column), [V20.D2, V21.D2, V22.D2, V23.D2]; \
	ADDROW(m, lane, d)

// func sparseGroupNEON(dst, start, x, values *float64, columns *uint32, runs *Run, slices int)
TEXT ·sparseGroupNEON(SB), NOSPLIT, $0-56
	MOVD dst+0(FP), R0
	MOVD start+8(FP), R1
	MOVD x+16(FP), R2
	MOVD values+24(FP), R3
	MOVD columns+32(FP), R4
	MOVD runs+40(FP), R5
	MOVD slices+48(FP), R15

slice:
	LDP.P 16(R5), (R7, R6) // the first entry of the first half, and the run's length

half:
	LOADSUMS
	ADD  R7<<3, R3, R8
	ADD  R7<<2, R4, R9
	MOVD R6, R10
	CBZ  R10, store

entries:
	FLDPQ.P 64(R8), (F16, F17)
	LDPW    8(R9), (R13, R14)
	LDPW.P  32(R9), (R11, R12)
	ENTRY(R11, 16, 0, 0); ENTRY(R12, 16, 1, 4); ENTRY(R13, 17, 0, 8); ENTRY(R14, 17, 1, 12)
	SUBS    $8, R10
	BNE     entries

store:
	STORESUMS
	EOR  $4, R7
	TBNZ $2, R7, half

	SUBS $1, R15
	BNE  slice
	RET

// func panelGroupNEON(dst, start, x, panel *float64, depth int)
TEXT ·panelGroupNEON(SB), NOSPLIT, $0-40
	MOVD dst+0(FP), R0
	MOVD start+8(FP), R1
	MOVD panel+24(FP), R3
	MOVD $6, R15          // passes

pass:
	LOADSUMS
	MOVD x+16(FP), R2
	MOVD R3, R8
	MOVD depth+32(FP), R10

step:
	FLDPQ.P 192(R8), (F16, F17)
	VLD1.P  64(R2), [V20.D2, V21.D2, V22.D2, V23.D2]
	ADDROW(16, 0, 0); ADDROW(16, 1, 4); ADDROW(17, 0, 8); ADDROW(17, 1, 12)
	SUBS    $1, R10
	BNE     step

	STORESUMS
	ADD  $32, R3
	SUBS $1, R15
	BNE  pass
	RET
