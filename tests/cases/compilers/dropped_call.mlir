func.func @f(%n: index, %in0: memref<i64>, %a0: memref<i64>, %b0: memref<i64>, %in1: memref<40xi64>, %a1: memref<40xi64>, %b1: memref<40xi64>, %in2: memref<40x40xi64>, %a2: memref<40x40xi64>, %b2: memref<40x40xi64>, %in3: memref<40x40x40xi64>, %a3: memref<40x40x40xi64>, %b3: memref<40x40x40xi64>) {
  %cell = memref.alloca() : memref<i64>
  %buffer = memref.alloca() : memref<4xi64>
  affine.for %i0 = affine_map<()[s0] -> (0)>()[%n] to affine_map<()[s0] -> (3)>()[%n] step 1 {
    affine.for %i1 = affine_map<(d0)[s0] -> (d0)>(%i0)[%n] to affine_map<(d0)[s0] -> (3)>(%i0)[%n] step 2 {
      %2 = arith.constant 0 : i64
      memref.store %2, %cell[] : memref<i64>
      affine.for %i3 = affine_map<(d0, d1)[s0] -> (1)>(%i0, %i1)[%n] to affine_map<(d0, d1)[s0] -> (3)>(%i0, %i1)[%n] step 1 {
        %4 = memref.load %cell[] : memref<i64>
        %5 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 + 2)>(%i0, %i1, %i3)[%n]
        %6 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 floordiv 2 + 2)>(%i0, %i1, %i3)[%n]
        %7 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d2 + 2)>(%i0, %i1, %i3)[%n]
        %8 = memref.load %in3[%5, %6, %7] : memref<40x40x40xi64>
        %9 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 + 2)>(%i0, %i1, %i3)[%n]
        %10 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d2 + 2)>(%i0, %i1, %i3)[%n]
        %11 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 2)>(%i0, %i1, %i3)[%n]
        %12 = memref.load %in3[%9, %10, %11] : memref<40x40x40xi64>
        %13 = arith.muli %8, %12 : i64
        %14 = arith.addi %4, %13 : i64
        memref.store %14, %cell[] : memref<i64>
      }
      %15 = memref.load %cell[] : memref<i64>
      memref.store %15, %b0[] : memref<i64>
      affine.for %i16 = affine_map<(d0, d1)[s0] -> (0)>(%i0, %i1)[%n] to affine_map<(d0, d1)[s0] -> (18)>(%i0, %i1)[%n] step 2 {
        %17 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 + 2)>(%i0, %i1, %i16)[%n]
        %18 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 1 + 2)>(%i0, %i1, %i16)[%n]
        %19 = memref.load %b2[%17, %18] : memref<40x40xi64>
        %20 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 + 2)>(%i0, %i1, %i16)[%n]
        %21 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 2)>(%i0, %i1, %i16)[%n]
        %22 = affine.apply affine_map<(d0, d1, d2)[s0] -> (18 - d2 + 2)>(%i0, %i1, %i16)[%n]
        %23 = memref.load %in3[%20, %21, %22] : memref<40x40x40xi64>
        %24 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 * 2 + 1 + 2)>(%i0, %i1, %i16)[%n]
        %25 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 2)>(%i0, %i1, %i16)[%n]
        %26 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d2 + 2)>(%i0, %i1, %i16)[%n]
        %27 = memref.load %in3[%24, %25, %26] : memref<40x40x40xi64>
        %28 = arith.muli %23, %27 : i64
        %29 = arith.constant 3 : i64
        %30 = arith.muli %19, %29 : i64
        %31 = arith.addi %30, %28 : i64
        %32 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 + 2)>(%i0, %i1, %i16)[%n]
        %33 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 2)>(%i0, %i1, %i16)[%n]
        memref.store %31, %b2[%32, %33] : memref<40x40xi64>
        %34 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1)>(%i0, %i1, %i16)[%n]
        %35 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 - 1)>(%i0, %i1, %i16)[%n]
        %36 = arith.cmpi ne, %34, %35 : index
        scf.if %36 {
        %37 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 2)>(%i0, %i1, %i16)[%n]
        %38 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d2 + 2)>(%i0, %i1, %i16)[%n]
        %39 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 + 2)>(%i0, %i1, %i16)[%n]
        %40 = memref.load %a3[%37, %38, %39] : memref<40x40x40xi64>
        %41 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d2 * 2 + 2)>(%i0, %i1, %i16)[%n]
        %42 = memref.load %in1[%41] : memref<40xi64>
        %43 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 + d2 + 2)>(%i0, %i1, %i16)[%n]
        %44 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 2)>(%i0, %i1, %i16)[%n]
        %45 = memref.load %in2[%43, %44] : memref<40x40xi64>
        %46 = arith.muli %42, %45 : i64
        %47 = arith.subi %40, %46 : i64
        %48 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 2)>(%i0, %i1, %i16)[%n]
        %49 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d2 + 2)>(%i0, %i1, %i16)[%n]
        %50 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 + 2)>(%i0, %i1, %i16)[%n]
        memref.store %47, %a3[%48, %49, %50] : memref<40x40x40xi64>
        }
      }
    }
    affine.for %i51 = affine_map<(d0)[s0] -> (d0)>(%i0)[%n] to affine_map<(d0)[s0] -> (18)>(%i0)[%n] step 2 {
      %52 = arith.constant 0 : i64
      memref.store %52, %cell[] : memref<i64>
      affine.for %i53 = affine_map<(d0, d1)[s0] -> (0)>(%i0, %i51)[%n] to affine_map<(d0, d1)[s0] -> (18 - d1)>(%i0, %i51)[%n] step 1 {
        %54 = memref.load %cell[] : memref<i64>
        %55 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 + 2)>(%i0, %i51, %i53)[%n]
        %56 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 2)>(%i0, %i51, %i53)[%n]
        %57 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d2 + 2)>(%i0, %i51, %i53)[%n]
        %58 = memref.load %in3[%55, %56, %57] : memref<40x40x40xi64>
        %59 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 + 2)>(%i0, %i51, %i53)[%n]
        %60 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 2)>(%i0, %i51, %i53)[%n]
        %61 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d2 + 2)>(%i0, %i51, %i53)[%n]
        %62 = memref.load %b3[%59, %60, %61] : memref<40x40x40xi64>
        %63 = arith.constant 7 : i64
        %64 = arith.subi %58, %62 : i64
        %65 = arith.muli %64, %63 : i64
        %66 = arith.addi %54, %65 : i64
        memref.store %66, %cell[] : memref<i64>
      }
      %67 = memref.load %cell[] : memref<i64>
      %68 = affine.apply affine_map<(d0, d1)[s0] -> (d1 + 2)>(%i0, %i51)[%n]
      %69 = affine.apply affine_map<(d0, d1)[s0] -> (d0 + 2)>(%i0, %i51)[%n]
      memref.store %67, %b2[%68, %69] : memref<40x40xi64>
      affine.for %i70 = affine_map<(d0, d1)[s0] -> (1)>(%i0, %i51)[%n] to affine_map<(d0, d1)[s0] -> (18)>(%i0, %i51)[%n] step 1 {
        %71 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 + 2)>(%i0, %i51, %i70)[%n]
        %72 = memref.load %in1[%71] : memref<40xi64>
        %73 = arith.constant 1 : i64
        %74 = arith.constant 7 : i64
        %75 = arith.subi %72, %73 : i64
        %76 = arith.muli %75, %74 : i64
        %77 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d2 + 2)>(%i0, %i51, %i70)[%n]
        memref.store %76, %b1[%77] : memref<40xi64>
        %78 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 + 2)>(%i0, %i51, %i70)[%n]
        %79 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d2 + 2)>(%i0, %i51, %i70)[%n]
        %80 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 2)>(%i0, %i51, %i70)[%n]
        %81 = memref.load %in3[%78, %79, %80] : memref<40x40x40xi64>
        %82 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 * 2 + 2)>(%i0, %i51, %i70)[%n]
        %83 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 mod 3 + 2)>(%i0, %i51, %i70)[%n]
        %84 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d2 + 2)>(%i0, %i51, %i70)[%n]
        %85 = memref.load %b3[%82, %83, %84] : memref<40x40x40xi64>
        %86 = arith.constant 7 : i64
        %87 = arith.subi %81, %85 : i64
        %88 = arith.muli %87, %86 : i64
        %89 = affine.apply affine_map<(d0, d1, d2)[s0] -> (18 - d0 + 2)>(%i0, %i51, %i70)[%n]
        %90 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 2)>(%i0, %i51, %i70)[%n]
        %91 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d2 + 2)>(%i0, %i51, %i70)[%n]
        memref.store %88, %b3[%89, %90, %91] : memref<40x40x40xi64>
      }
      affine.for %i92 = affine_map<(d0, d1)[s0] -> (0)>(%i0, %i51)[%n] to affine_map<(d0, d1)[s0] -> (18)>(%i0, %i51)[%n] step 1 {
        %93 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1)>(%i0, %i51, %i92)[%n]
        %94 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 * 2 + 1)>(%i0, %i51, %i92)[%n]
        %95 = arith.cmpi slt, %93, %94 : index
        scf.if %95 {
        %96 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 + 2)>(%i0, %i51, %i92)[%n]
        %97 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d2 + d1 + 2)>(%i0, %i51, %i92)[%n]
        %98 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 2)>(%i0, %i51, %i92)[%n]
        %99 = memref.load %a3[%96, %97, %98] : memref<40x40x40xi64>
        %100 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 + 2)>(%i0, %i51, %i92)[%n]
        %101 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 2)>(%i0, %i51, %i92)[%n]
        %102 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d2 * 2 + 1 + 2)>(%i0, %i51, %i92)[%n]
        %103 = memref.load %in3[%100, %101, %102] : memref<40x40x40xi64>
        %104 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 + 2)>(%i0, %i51, %i92)[%n]
        %105 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 2)>(%i0, %i51, %i92)[%n]
        %106 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d2 + 2)>(%i0, %i51, %i92)[%n]
        %107 = memref.load %in3[%104, %105, %106] : memref<40x40x40xi64>
        %108 = arith.muli %103, %107 : i64
        %109 = arith.addi %99, %108 : i64
        %110 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 + 2)>(%i0, %i51, %i92)[%n]
        %111 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d2 + d1 + 2)>(%i0, %i51, %i92)[%n]
        %112 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 2)>(%i0, %i51, %i92)[%n]
        memref.store %109, %a3[%110, %111, %112] : memref<40x40x40xi64>
        }
      }
    }
    affine.for %i113 = affine_map<(d0)[s0] -> (0)>(%i0)[%n] to affine_map<(d0)[s0] -> (18)>(%i0)[%n] step 3 {
      affine.for %i114 = affine_map<(d0, d1)[s0] -> (0)>(%i0, %i113)[%n] to affine_map<(d0, d1)[s0] -> (3)>(%i0, %i113)[%n] step 1 {
        %115 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 + d1)>(%i0, %i113, %i114)[%n]
        %116 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0)>(%i0, %i113, %i114)[%n]
        %117 = arith.cmpi slt, %115, %116 : index
        scf.if %117 {
        %118 = affine.apply affine_map<(d0, d1, d2)[s0] -> (18 - d0 + 2)>(%i0, %i113, %i114)[%n]
        %119 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 2)>(%i0, %i113, %i114)[%n]
        %120 = memref.load %a2[%118, %119] : memref<40x40xi64>
        %121 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 + 1 + 2)>(%i0, %i113, %i114)[%n]
        %122 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 mod 3 + 2)>(%i0, %i113, %i114)[%n]
        %123 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d2 + 2)>(%i0, %i113, %i114)[%n]
        %124 = memref.load %in3[%121, %122, %123] : memref<40x40x40xi64>
        %125 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 + d2 + 2)>(%i0, %i113, %i114)[%n]
        %126 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 2)>(%i0, %i113, %i114)[%n]
        %127 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d2 + 2)>(%i0, %i113, %i114)[%n]
        %128 = memref.load %b3[%125, %126, %127] : memref<40x40x40xi64>
        %129 = arith.constant 7 : i64
        %130 = arith.subi %124, %128 : i64
        %131 = arith.muli %130, %129 : i64
        %132 = arith.subi %120, %131 : i64
        %133 = affine.apply affine_map<(d0, d1, d2)[s0] -> (18 - d0 + 2)>(%i0, %i113, %i114)[%n]
        %134 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 2)>(%i0, %i113, %i114)[%n]
        memref.store %132, %a2[%133, %134] : memref<40x40xi64>
        }
        %135 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 + 2)>(%i0, %i113, %i114)[%n]
        %136 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 2)>(%i0, %i113, %i114)[%n]
        %137 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d2 + 2)>(%i0, %i113, %i114)[%n]
        %138 = memref.load %a3[%135, %136, %137] : memref<40x40x40xi64>
        %139 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 2)>(%i0, %i113, %i114)[%n]
        %140 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d2 + 2)>(%i0, %i113, %i114)[%n]
        %141 = memref.load %in2[%139, %140] : memref<40x40xi64>
        %142 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 2)>(%i0, %i113, %i114)[%n]
        %143 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d2 + 2)>(%i0, %i113, %i114)[%n]
        %144 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 + 2)>(%i0, %i113, %i114)[%n]
        %145 = memref.load %in3[%142, %143, %144] : memref<40x40x40xi64>
        %146 = arith.muli %141, %145 : i64
        %147 = arith.addi %138, %146 : i64
        %148 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 + 2)>(%i0, %i113, %i114)[%n]
        %149 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 2)>(%i0, %i113, %i114)[%n]
        %150 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d2 + 2)>(%i0, %i113, %i114)[%n]
        memref.store %147, %a3[%148, %149, %150] : memref<40x40x40xi64>
        %151 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 + 2)>(%i0, %i113, %i114)[%n]
        %152 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 2)>(%i0, %i113, %i114)[%n]
        %153 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d2 + 2)>(%i0, %i113, %i114)[%n]
        %154 = memref.load %a3[%151, %152, %153] : memref<40x40x40xi64>
        %155 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 + 18 + 2)>(%i0, %i113, %i114)[%n]
        %156 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 2)>(%i0, %i113, %i114)[%n]
        %157 = memref.load %in2[%155, %156] : memref<40x40xi64>
        %158 = arith.constant 1 : i64
        %159 = arith.constant 7 : i64
        %160 = arith.subi %157, %158 : i64
        %161 = arith.muli %160, %159 : i64
        %162 = arith.addi %154, %161 : i64
        %163 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d0 + 2)>(%i0, %i113, %i114)[%n]
        %164 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d1 + 2)>(%i0, %i113, %i114)[%n]
        %165 = affine.apply affine_map<(d0, d1, d2)[s0] -> (d2 + 2)>(%i0, %i113, %i114)[%n]
        memref.store %162, %a3[%163, %164, %165] : memref<40x40x40xi64>
      }
    }
  }
  return
}
