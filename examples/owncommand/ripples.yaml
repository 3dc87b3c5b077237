nodes:
  x: {type: input, width: feedback_size}
  reservoir: {type: esn_layer, inputs: x, units: 50}
  ripple: {type: ripple, inputs: reservoir}
  output: {type: readout, inputs: ripple}
feeds:
  - {from: output, to: x}
