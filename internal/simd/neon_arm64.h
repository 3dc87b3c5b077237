// Instructions on two doubles that Go's assembler lacks, by register number,
// with the destination last.
#define FADD2(n, m, d) WORD $(0x4E60D400 | (m)<<16 | (n)<<5 | (d))
#define FSUB2(n, m, d) WORD $(0x4EE0D400 | (m)<<16 | (n)<<5 | (d))
#define FMUL2(n, m, d) WORD $(0x6E60DC00 | (m)<<16 | (n)<<5 | (d))
#define FDIV2(n, m, d) WORD $(0x6E60FC00 | (m)<<16 | (n)<<5 | (d))
#define FMIN2(n, m, d) WORD $(0x4EE0F400 | (m)<<16 | (n)<<5 | (d))
#define FMLA2(n, m, d) WORD $(0x4E60CC00 | (m)<<16 | (n)<<5 | (d))
#define FMLS2(n, m, d) WORD $(0x4EE0CC00 | (m)<<16 | (n)<<5 | (d))
#define FABS2(n, m, d) WORD $(0x4EE0F800 | (n)<<5 | (d))
#define COPY2(n, m, d) WORD $(0x4EA01C00 | (n)<<16 | (n)<<5 | (d))
#define SHL52(n, m, d) WORD $(0x4F745400 | (n)<<5 | (d))
#define BIT2(n, m, d)  WORD $(0x6EA01C00 | (m)<<16 | (n)<<5 | (d))

// d += n times one lane of m.
#define FMLALANE(n, m, lane, d) WORD $(0x4FC01000 | (m)<<16 | (lane)<<11 | (n)<<5 | (d))

#define ZERO2(n, m, d) WORD $(0x6F00E400 | (d))

// d = the sum of the two lanes of n.
#define FADDP(n, d) WORD $(0x7E70D800 | (n)<<5 | (d))

// These repeat an instruction on four registers in a row. BY keeps the same m.
#define EACH(op, n, m, d) op(n, m, d); op(n+1, m+1, d+1); op(n+2, m+2, d+2); op(n+3, m+3, d+3)
#define BY(op, n, m, d) op(n, m, d); op(n+1, m, d+1); op(n+2, m, d+2); op(n+3, m, d+3)
#define CLEAR4(d) EACH(ZERO2, 0, 0, d)
