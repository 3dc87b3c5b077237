parts:
  layer:
    nodes:
      in: {type: input}
      reservoir: {type: esn_layer, inputs: in, units: 100}
      squares: {type: extended_square, inputs: reservoir}
nodes:
  x: {type: input}
  scaled: {type: standardize, inputs: x}
  lower: {part: layer, inputs: scaled}
  upper: {part: layer, inputs: lower}
  next: {type: readout, inputs: [lower, upper]}
feeds: {from: next, to: x}
