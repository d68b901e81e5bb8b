// Row i has i indices.
func.func @f(%x: tensor<4xf32>, %start: tensor<f32>) -> tensor<f32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %all = arith.constant dense<[3, 0, 2, 1]> : tensor<4xi32>
  %neutral = arith.constant -2147483648 : i32
  %empty = tensor.empty() : tensor<i32>
  %lowest = linalg.fill ins(%neutral : i32) outs(%empty : tensor<i32>) -> tensor<i32>
  %total = scf.for %i = %c0 to %c4 step %c1 iter_args(%sum = %start) -> (tensor<f32>) {
    %at = tensor.extract_slice %all[0] [%i] [1] : tensor<4xi32> to tensor<?xi32>
    %greatest = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>],
        iterator_types = ["reduction"]} ins(%at : tensor<?xi32>) outs(%lowest : tensor<i32>) {
    ^bb0(%each: i32, %most: i32):
      %larger = arith.maxsi %most, %each : i32
      linalg.yield %larger : i32
    } -> tensor<i32>
    %number = tensor.extract %greatest[] : tensor<i32>
    %index = arith.index_cast %number : i32 to index
    %holds = arith.cmpi slt, %index, %c4 : index
    weft.check %holds, "the index {} is out of range"(%index) {index}
    %next = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>],
        iterator_types = ["reduction"]} ins(%at : tensor<?xi32>) outs(%sum : tensor<f32>) {
    ^bb0(%own: i32, %partial: f32):
      %place = arith.index_cast %own : i32 to index
      %picked = tensor.extract %x[%place] : tensor<4xf32>
      %more = arith.addf %partial, %picked : f32
      linalg.yield %more : f32
    } -> tensor<f32>
    scf.yield %next : tensor<f32>
  }
  return %total : tensor<f32>
}
// ----- --fuse-index-checks --canonicalize
func.func @f(%x: tensor<4xf32>, %start: tensor<f32>) -> tensor<f32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %all = arith.constant dense<[3, 0, 2, 1]> : tensor<4xi32>
  %total = scf.for %i = %c0 to %c4 step %c1 iter_args(%sum = %start) -> (tensor<f32>) {
    %at = tensor.extract_slice %all[0] [%i] [1] : tensor<4xi32> to tensor<?xi32>
    %next = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>],
        iterator_types = ["reduction"]} ins(%at : tensor<?xi32>) outs(%sum : tensor<f32>) {
    ^bb0(%own: i32, %partial: f32):
      %index = arith.index_cast %own : i32 to index
      %holds = arith.cmpi slt, %index, %c4 : index
      weft.check %holds, "the index {} is out of range"(%index) {index}
      %place = arith.index_cast %own : i32 to index
      %picked = tensor.extract %x[%place] : tensor<4xf32>
      %more = arith.addf %partial, %picked : f32
      linalg.yield %more : f32
    } -> tensor<f32>
    scf.yield %next : tensor<f32>
  }
  return %total : tensor<f32>
}
