// Package control has the processors that steer when and how often FlowFiles go on. It imports only layers 0 to 3.
package control

const category = "Control"
