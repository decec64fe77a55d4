#include "go_asm.h"
#include "textflag.h"

// func skipAVX2(a, b []byte, p *pair) int
// It compares 32 places at a time, and leaves a shorter rest to the caller.
TEXT ·skipAVX2(SB), NOSPLIT, $0-64
	MOVQ a_base+0(FP), SI
	MOVQ a_len+8(FP), CX
	MOVQ b_base+24(FP), DI
	MOVQ p+48(FP), DX
	VPBROADCASTB pair_value+0(DX), Y0
	VPBROADCASTB pair_value+1(DX), Y1
	VPBROADCASTB pair_mask+0(DX), Y2
	VPBROADCASTB pair_mask+1(DX), Y3
	SUBQ $32, CX
	MOVQ $-32, AX

	PCALIGN $32
next:
	ADDQ $32, AX
	CMPQ AX, CX
	JGT  done
	VPOR (SI)(AX*1), Y2, Y4
	VPOR (DI)(AX*1), Y3, Y5
	VPCMPEQB Y0, Y4, Y4
	VPCMPEQB Y1, Y5, Y5
	VPAND Y4, Y5, Y4
	VPMOVMSKB Y4, BX
	TESTL BX, BX
	JZ   next
	BSFL BX, BX
	ADDQ BX, AX

done:
	VZEROUPPER
	MOVQ AX, ret+56(FP)
	RET
