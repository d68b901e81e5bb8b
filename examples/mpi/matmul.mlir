// Nothing here is about MPI: `--spmd` gives the function a processor id and count, and splits its result's tiles.
func.func @matmul(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c = array.matmul %a, %b
  return %c : tensor<?x?xf32>
}
