// An encoder with MiniLM's interface, for the test. A token's state says whether it is about animals or drinks.
func.func @model(%input_ids: tensor<?x?xi64>, %attention_mask: tensor<?x?xi64>, %token_type_ids: tensor<?x?xi64>)
    -> tensor<?x?x2xf32> {
  %table = arith.constant dense<[[0.0, 0.0], [0.0, 0.0], [0.0, 0.0], [1.0, 0.0], [1.0, 0.0], [0.0, 0.0], [0.0, 1.0],
                                 [0.0, 0.0]]> : tensor<8x2xf32>
  %last_hidden_state = array.take %table, %input_ids {axis = 0}
  return %last_hidden_state : tensor<?x?x2xf32>
}
