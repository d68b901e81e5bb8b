// Starts a Cortex-M4 whose image QEMU has loaded, and ends the emulation with the status of `main`.
asm(R"(
  .pushsection .vectors, "a"
  .word 0x20040000, _start, fault, fault  @ the stack, the reset, NMI and a hard fault
  .popsection
  .text
  .thumb
  .syntax unified
  .global _start
  .thumb_func
_start:
  ldr r0, =0xE000ED88  @ CPACR, which turns the FPU on
  mov r1, #0xF00000
  str r1, [r0]
  isb
  bl main
  ldr r1, =0x20026  @ ADP_Stopped_ApplicationExit, the one reason that gives the status 0
  cbz r0, stop
  .thumb_func
fault:
  mov r1, #0
stop:
  mov r0, #0x18  @ SYS_EXIT
  bkpt 0xAB
  .ltorg
)");
