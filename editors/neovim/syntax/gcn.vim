" AMDGPU assembly, coloured by the unit that runs each instruction.
if exists("b:current_syntax")
  finish
endif

syntax match gcnNumber /\<\%(0x\x\+\|\d\+\%(\.\d\+\)\=\)\>/
syntax match gcnRegister /\<\%([vsa]\d\+\>\|[vsa]\[\d\+:\d\+\]\|\%(vcc\|exec\)\%(_lo\|_hi\)\=\>\|m0\>\)/
syntax match gcnVector /\<v_\w\+/
syntax match gcnScalar /\<s_\w\+/
syntax match gcnMemory /\<\%(global\|flat\|scratch\|t\=buffer\|image\|ds\|s_load\|s_buffer\)_\w\+/
syntax match gcnWait /\<s_\%(wait\w*\|delay_alu\|nop\|barrier\w*\|clause\)\>/
syntax match gcnLabel /^\S\+:\|\.LBB\w\+/
syntax match gcnComment /;.*/

highlight default link gcnNumber Number
highlight default link gcnRegister Identifier
highlight default link gcnVector Function
highlight default link gcnScalar Keyword
highlight default link gcnMemory String
highlight default link gcnWait WarningMsg
highlight default link gcnLabel Label
highlight default link gcnComment Comment

let b:current_syntax = "gcn"
