package kylintest

// selection is one SELECT, with the others of its UNION.
type selection struct {
	distinct, limited bool
	limit             string
	items             []selectItem
	from              []fromItem
	where, having     *node
	groupBy, orderBy  []*node
	union             []*selection
}

type selectItem struct {
	expr  *node
	alias string
}

type fromItem struct {
	name  []string
	sub   *selection
	alias string
	join  string
	on    *node
}

const maxNesting = 500

var reserved = words(`SELECT FROM WHERE GROUP HAVING ORDER LIMIT OFFSET FETCH UNION INTERSECT EXCEPT JOIN INNER LEFT
	RIGHT FULL CROSS OUTER ON AS AND OR NOT IN IS LIKE BETWEEN CASE WHEN THEN ELSE END BY DISTINCT WITH ASC DESC`)

type parser struct {
	tokens []token
	depth  int
	with   map[string]*selection
}

func parse(tokens []token) *selection {
	p := parser{tokens: tokens, with: map[string]*selection{}}
	s := p.query()
	p.take(";")
	if len(p.tokens) > 0 {
		p.unexpected()
	}
	return s
}

func (p *parser) peek(ahead int) token {
	if ahead < len(p.tokens) {
		return p.tokens[ahead]
	}
	return token{}
}

func (p *parser) next() token {
	if len(p.tokens) == 0 {
		p.unexpected()
	}
	t := p.tokens[0]
	p.tokens = p.tokens[1:]
	return t
}

// keyword is the text of a token that may be syntax, which a quoted name or string never is.
func (p *parser) keyword(ahead int) string {
	if t := p.peek(ahead); t.kind == wordToken || t.kind == symbolToken {
		return t.text
	}
	return ""
}

// take consumes the keywords if they all come next.
func (p *parser) take(keywords ...string) bool {
	for i, keyword := range keywords {
		if p.keyword(i) != keyword {
			return false
		}
	}
	p.tokens = p.tokens[len(keywords):]
	return true
}

// takeAny consumes and returns whichever of the keywords comes next.
func (p *parser) takeAny(keywords ...string) string {
	for _, keyword := range keywords {
		if p.take(keyword) {
			return keyword
		}
	}
	return ""
}

func (p *parser) expect(keyword string) {
	if !p.take(keyword) {
		p.unexpected()
	}
}

func (p *parser) unexpected() {
	if len(p.tokens) == 0 {
		rejectSQL(`Encountered "<EOF>"`)
	}
	rejectSQL("Encountered %q", p.tokens[0].text)
}

// descend counts a level of nesting and returns the function that leaves it.
func (p *parser) descend() func() {
	if p.depth++; p.depth > maxNesting {
		rejectSQL("The statement is nested too deeply")
	}
	return func() { p.depth-- }
}

func (p *parser) atName() bool {
	t := p.peek(0)
	return t.kind == quotedToken || t.kind == wordToken && !reserved[t.text]
}

func (p *parser) name() string {
	if !p.atName() {
		p.unexpected()
	}
	return p.next().text
}

func (p *parser) path() []string {
	path := []string{p.name()}
	for p.take(".") {
		path = append(path, p.next().text)
	}
	return path
}

func (p *parser) alias() string {
	if p.take("AS") || p.atName() {
		return p.name()
	}
	return ""
}

func (p *parser) atSubquery() bool {
	return p.keyword(0) == "(" && (p.keyword(1) == "SELECT" || p.keyword(1) == "WITH")
}

func (p *parser) subquery() *selection {
	p.expect("(")
	s := p.query()
	p.expect(")")
	return s
}

func (p *parser) query() *selection {
	defer p.descend()()
	for more := p.take("WITH"); more; more = p.take(",") {
		name := p.name()
		p.expect("AS")
		p.with[name] = p.subquery()
	}
	s := p.selection()
	for p.takeAny("UNION", "INTERSECT", "EXCEPT") != "" {
		p.takeAny("ALL", "DISTINCT")
		s.union = append(s.union, p.selection())
	}
	if p.take("ORDER", "BY") {
		s.orderBy = p.ordering()
	}
	if p.keyword(0) == "LIMIT" {
		s.limit = p.peek(1).text
	}
	for p.takeAny("LIMIT", "OFFSET") != "" || p.take("FETCH", "FIRST") || p.take("FETCH", "NEXT") {
		s.limited = true
		p.operand()
		p.takeAny("ROW", "ROWS")
		p.take("ONLY")
	}
	return s
}

func (p *parser) ordering() (keys []*node) {
	for more := true; more; more = p.take(",") {
		keys = append(keys, p.expression())
		p.takeAny("ASC", "DESC")
		if p.take("NULLS") {
			p.next()
		}
	}
	return keys
}

func (p *parser) selection() *selection {
	if p.keyword(0) == "(" {
		return p.subquery()
	}
	p.expect("SELECT")
	s := &selection{distinct: p.takeAny("DISTINCT", "ALL") == "DISTINCT"}
	for more := true; more; more = p.take(",") {
		s.items = append(s.items, selectItem{p.expression(), p.alias()})
	}
	if p.take("FROM") {
		s.from = p.joins()
	}
	if p.take("WHERE") {
		s.where = p.expression()
	}
	if p.take("GROUP", "BY") {
		p.take("GROUPING", "SETS")
		s.groupBy = p.expressions()
	}
	if p.take("HAVING") {
		s.having = p.expression()
	}
	return s
}

func (p *parser) joins() []fromItem {
	defer p.descend()()
	from := p.source()
	for {
		kind := p.takeAny(",", "INNER", "LEFT", "RIGHT", "FULL", "CROSS")
		if kind != "," {
			p.take("OUTER")
			if kind == "" && p.keyword(0) != "JOIN" {
				return from
			}
			p.expect("JOIN")
		}
		joined := p.source()
		joined[0].join = kind
		if kind != "," && kind != "CROSS" {
			p.expect("ON")
			last := &joined[len(joined)-1]
			last.on = &node{kind: operatorNode, text: "AND", args: []*node{last.on, p.expression()}}
		}
		from = append(from, joined...)
	}
}

func (p *parser) source() []fromItem {
	if p.atSubquery() {
		return []fromItem{{sub: p.subquery(), alias: p.alias()}}
	}
	if p.take("(") {
		from := p.joins()
		p.expect(")")
		return from
	}
	item := fromItem{name: p.path(), alias: p.alias()}
	if item.alias == "" {
		item.alias = item.name[len(item.name)-1]
	}
	if len(item.name) == 1 {
		item.sub = p.with[item.name[0]]
	}
	return []fromItem{item}
}
