package main

import (
	"bytes"
	"fmt"
	"image/color"
	"os"
	"path/filepath"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Okabe and Ito's, which the colour-blind can tell apart.
var colours = []color.Color{
	color.RGBA{0, 114, 178, 255}, color.RGBA{213, 94, 0, 255}, color.RGBA{0, 158, 115, 255}, color.RGBA{204, 121, 167, 255},
}

func init() { plot.DefaultFont = font.Font{Typeface: "Liberation", Variant: "Sans"} }

func newPlot(title, x, y string, top, step float64) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, x, y
	p.Y.Min, p.Y.Max, p.Y.Tick.Marker = 0, top, every(step, top)
	p.Title.Padding = 6
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{225}, color.Gray{225}
	p.Add(grid)
	return p
}

func tick(value float64) plot.Tick { return plot.Tick{Value: value, Label: fmt.Sprint(value)} }

func every(step, last float64) (ticks plot.ConstantTicks) {
	for value := 0.0; value <= last; value += step {
		ticks = append(ticks, tick(value))
	}
	return ticks
}

func line(points plotter.XYs, c color.Color, width vg.Length) *plotter.Line {
	return &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: c, Width: width}}
}

func marks(points plotter.XYs, c color.Color, shape draw.GlyphDrawer) *plotter.Scatter {
	return &plotter.Scatter{XYs: points, GlyphStyle: draw.GlyphStyle{Color: c, Radius: 3, Shape: shape}}
}

func plotLoss(measured, required plotter.XYs) error {
	p := newPlot("Goodput under random loss", "Frames lost in each direction, %", "Gb/s", 100, 20)
	var ticks plot.ConstantTicks
	for _, point := range measured {
		ticks = append(ticks, tick(point.X))
	}
	p.X.Scale, p.X.Tick.Marker = plot.LogScale{}, ticks
	curve, dots := line(measured, colours[0], 1.5), marks(measured, colours[0], draw.CircleGlyph{})
	targets := marks(required, colours[1], draw.PyramidGlyph{})
	p.Add(curve, dots, targets)
	p.Legend.Left, p.Legend.XOffs = true, 10
	p.Legend.Add("Simulated", curve, dots)
	p.Legend.Add("Target", targets)
	return savePlots("loss", 240, p)
}

func plotIncast(name, title string, goodputs []plotter.XYs, queue plotter.XYs) error {
	above, below := newPlot(title, "", "Goodput, Gb/s", 100, 25), newPlot("", "Simulated ms", "Switch queue, KiB", 256, 64)
	for i, points := range goodputs {
		curve := line(points, colours[i], 1.2)
		above.Add(curve)
		above.Legend.Add(fmt.Sprint("Board ", i+1), curve)
	}
	above.Legend.Top, above.Legend.Left, above.Legend.XOffs = true, true, 60
	below.Add(line(queue, color.Gray{60}, 0.6))
	end := queue[len(queue)-1].X
	for _, p := range []*plot.Plot{above, below} {
		p.X.Min, p.X.Max, p.X.Tick.Marker = 0, end, every(1, end)
	}
	return savePlots(name, 360, above, below)
}

// savePlots draws them one above another.
func savePlots(name string, height vg.Length, plots ...*plot.Plot) error {
	svg := vgsvg.New(520, height)
	page := draw.New(svg)
	page.SetColor(color.White) // for a dark page
	page.Fill(page.Path())
	var rows [][]*plot.Plot
	for _, p := range plots {
		rows = append(rows, []*plot.Plot{p})
	}
	tiles := plot.Align(rows, draw.Tiles{Rows: len(rows), Cols: 1, PadTop: 8, PadBottom: 8, PadLeft: 8, PadRight: 16, PadY: 8}, page)
	for i, p := range plots {
		p.Draw(tiles[i][0])
	}
	var out bytes.Buffer
	if _, err := svg.WriteTo(&out); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join("docs", "plots", name+".svg"), out.Bytes(), 0o666); err != nil {
		return fmt.Errorf("cannot save a plot (%w): run from the repository's root", err)
	}
	return nil
}
