"""Words that a paraphrase may exchange, one meaning a line.

The first word names the meaning, `_` joins a phrase, and an indented line goes on from the one above.
"""

from __future__ import annotations

SYNONYMS = """
like love enjoy adore fond fan favorite favourite keen obsessed 喜欢 爱 喜爱 热爱 最爱 爱好 钟爱
change switch move migrate update relocate replace become
    改 修改 换 改成 改为 改到 改用 换成 换到 换用 更换 切换 迁 迁移 搬 搬家 挪 变
decide decision choose choice pick select settle agree opt go_with going_with stick_with 决定 选 选择 选用 选定
    确定 敲定 定
live reside based home 住 居住 定居 家住
origin from hometown native grew_up 来自 老家 家乡 籍贯
work job employ employer occupation profession career 工作 上班 任职 就职 职业 从事
acquire buy purchase adopt 买 购买 入手 养 饲养 领养 收养
run listen host serve 运行 跑 监听
run execute 执行 运行 跑
jog run 跑步 慢跑
store save persist retain keep 存 保存 存储 储存 保留 存放
start begin launch kick_off 开始 启动
finish complete done wrap_up 完成 做完 搞定 完
release ship launch go_live publish roll_out 发布 上线 发版
deploy deployment 部署
fix resolve solve repair solution 修复 修好 解决 修
fail failure break crash error 失败 报错 出错 挂 崩溃
cause because due_to reason came_from 导致 原因 由于 造成
delete erase wipe 删 删除 删掉
add include contain 加 添加 加上 加入 包含 带
allow permit 允许 准许
enable turn_on activate 开启 打开 启用
answer reply respond response 回答 回复 答复
short brief concise succinct terse brevity 简短 简洁 精简 简练 短
detail thorough in_depth 详细 详尽
explain explanation 解释 说明 讲解
write written 写 编写 书写 撰写
speak talk communicate 说话 讲
tell inform notify let_me_know 告知 告诉 通知 说
touch modify edit alter 动 碰 修改 改动 编辑
单测 单元测试
learn study student 学 学习
teach teacher 教 老师 教师
class lesson course 课 课程
attend take go_to join 参加
meeting meet 会议 开会
deadline due 截止 期限
manage handle lead head in_charge responsible owner maintain maintainer 负责 负责人 管 管理 维护
every each per 每 每个 每逢
often frequently regularly 经常 常 常常
day 天 日 号
week 周 星期 礼拜
month 月
year 年
hour hr 小时 钟头
minute min 分钟
second sec 秒 秒钟
age old year 岁 年龄
morning 早上 早晨 上午 早
evening night 晚上 晚 夜里 夜间
before prior ahead 之前 前
after following 之后 后
under below less_than fewer_than at_most maximum max limit cap up_to 以内 以下 上限 最多 限制
above more_than at_least minimum exceed 以上 至少 超过 最少
only solely exclusively 只 仅 仅限 只有 唯一
all every entire whole everything everywhere 所有 全部 全 全都
big large huge 大
small little tiny 小
fast quick rapid 快 快速
new fresh 新
main primary 主力
allergic allergy 过敏
afraid fear scared terrified frightened phobia 怕 害怕 恐惧
sick ill illness 生病 病
marry married marriage wedding 结婚 婚礼 已婚
birthday born birth 生日 出生
trip travel visit 旅行 旅游
fly flight 飞 航班
eat food diet 吃 食用
drink 喝 饮 饮用
mother mom mum mommy mama 妈 妈妈 母亲 老妈
father dad daddy papa 爸 爸爸 父亲 老爸
grandmother grandma granny
grandfather grandpa
wife 老婆 妻子 太太 媳妇
husband 老公 丈夫 先生
girlfriend 女朋友 女友
boyfriend 男朋友 男友
child kid 孩子 小孩 娃
daughter 女儿 闺女
姐 姐姐
妹 妹妹
哥 哥哥
弟 弟弟
colleague coworker co_worker teammate 同事
boss manager supervisor 老板 领导 上司
roommate flatmate housemate 室友 舍友
cat kitten kitty 猫 猫咪 小猫
dog puppy pup 狗 狗狗 小狗
apartment flat 公寓
bike bicycle cycle 自行车 单车
car vehicle 车 汽车
movie film 电影
holiday vacation 假期 休假
university college uni 大学
company firm employer 公司
doctor physician gp 医生 大夫
medication medicine meds 药 药物
developer dev programmer engineer 程序员 开发 工程师
computer machine laptop pc box 电脑 机器
中文 汉语
英文 英语
日文 日语
database db 数据库
production prod 生产 线上
environment env 环境
configuration config setting 配置
documentation doc docs 文档
dependency dep deps 依赖
directory folder dir 目录 文件夹
authentication auth 认证 鉴权
message msg 信息 消息
pr pull_request
postgres postgresql pg
kubernetes k8s
javascript js
typescript ts
macos mac osx
indent indentation 缩进
dollar $ usd 美元
euro € eur 欧元
pound £ gbp 英镑
yuan ¥ rmb cny 元 块
finally 最后 最终
access reach 访问
color colour 颜色
build develop implement create make 构建 搭建 开发 实现 创建 做
drive ride commute 坐 乘 乘坐 搭乘
ask question consult check_with 问 询问 提问
check verify validate inspect 检查 查看 核对 校验
review approve approval sign_off 审核 评审 审查 审批
show display present 显示 展示
give provide offer 给 提供 给出
send deliver 发 发送
receive get 收到 拿到 获得
look read watch see 看 阅读 读 观看
listen hear 听 收听
help assist helpful useful 帮 帮助 协助
try attempt 试 尝试
find discover notice realize realise 发现 找到
upgrade bump 升级 升
increase raise rise bump 增加 提高 上调 涨
decrease reduce lower cut 减少 降低 下调 降
clear flush purge 清 清空 清理 清除
need depend rely 依赖
problem issue bug trouble 问题 故障 坑
difficult hard tough 难 困难
easy simple 简单 容易
important critical essential crucial 重要 关键
same identical 相同 一样
cost price pay 价格 花费
exercise workout work_out gym 锻炼 健身 运动
sleep bed bedtime 睡 睡觉 入睡
wake get_up 起床 起
die pass_away death 去世 过世 离世
separate break_up broke_up split_up 分手
resign quit leave left 辞职 离职
worry anxious nervous anxiety 担心 焦虑 紧张
tired exhausted 累 疲惫
pain hurt ache sore 疼 痛 疼痛
cook cooking 做饭 烹饪 下厨
pass succeed 通过 过
end expire 结束 到期
interest 兴趣 感兴趣
major 专业 主修
weekend 周末
last
today
hardcode hard_code 写死 硬编码
support compatible 支持 兼容
library lib 库
package pkg 包
function func fn 函数
variable var 变量
parameter param argument arg 参数
specification spec 规范
information info
administrator admin 管理员
frontend front_end 前端
backend back_end 后端
phone mobile cellphone smartphone 手机
photo picture pic 照片 相片
television tv telly 电视
mathematics math maths 数学
beginner novice newbie noob 新手 小白 初学者 菜鸟
expert 专家 高手
skilled good_at proficient 擅长 精通 拿手
cheap inexpensive affordable 便宜 实惠
expensive pricey costly 贵 昂贵
long lengthy verbose wordy 冗长 啰嗦
wrong incorrect 错 错误
annoy irritate bother 烦 烦人
happy glad 开心 高兴 快乐
sad upset 难过 伤心
angry mad 生气
pregnant 怀孕
fired laid_off sacked 被裁 裁员 解雇
salary wage 工资 薪水 薪资
rent 房租 租金
mortgage 房贷
hire recruit 招 招聘
assign allocate 分配 指派
insomnia 失眠 睡不着
减肥 减重 瘦身
考研 考研究生
读研 读研究生 读硕士
dark_mode dark_theme 深色 暗色
"""

# Chinese says in one character what it writes in two: either character of these words can stand for the whole.
ELASTIC = """开启 创建 出生
    耐受 缺少 熟悉 连接 标注 提交 等待 查询 寻找 居住 销售 租赁 借用 归还 携带 穿戴 饲养 种植 修理 清洗 睡眠
    休息 行走 奔跑 跳跃 歌唱 绘画 弹奏 演奏 考试 打印 记录 忘记 填写 替换 增添 删去 减去 依靠 懂得 认识 知道 感到
    疲劳 寒冷 炎热 肥胖 昂贵 缓慢 长久 容易 错误 正确 丢失 损坏 损伤 受伤 患病 治疗 服用 饮食 食物 饭菜 房子 房屋
    车辆 书籍 照片 图片 歌曲 声音 颜色 价钱 金钱 名称 姓名 年纪 月份 年份 数量 数值 页面 表格 文字 拆分 合成 分开
    包装 安装 调整 转换 转为 传输 推送 拉取 锁定 限定 等候 陪伴 接送 练习 考取 获取 取得 赢得 输掉 选取 放置 摆放
    离开 返回 回到 到达 前往 进入 出去 搭建 建立 设立 支付 缴纳 节省 阅览 观赏 聆听 品尝
    驾驶 骑行 游泳 攀爬 步行 玩耍 喂养 照顾 教授 讲授 就读
    购置 出售 花销 赚取 存入 储蓄 欠款 偿还 赠送 邮寄 收取 领取 递交 上交 签署 填报 申报 查找 搜索 测量 计算 核算
    复制 拷贝 粘贴 剪切 压缩 封装 调用 引用 引入 导入 抛出 捕获 监控 挂载 启动 升高 降级 扩展 缩减 切分
    划分 分割 合入 排列 排序 筛选 过滤 命名 注释 标记 标明 注明 附带 附上 列出 列举 输出 写入 读取 生成 产生 建造
    惧怕 惊吓 疼爱 思念 争吵 吵架 聊天 交谈 见面 约见 迎娶 出嫁 生育 抚养 衰老 年轻 年幼 瘦弱 高大 矮小 忙碌 空闲
    清淡 辛辣 甜食 咸味 酸味 苦味 肉类 鱼类 茶叶 酒类 烟草 鞋子 衣服 裙子 帽子 桌子 椅子 孩童 眼睛 耳朵 牙齿 腰部
    腿部 头部 胃部 颈部 背部 肩膀 皮肤 日常 夜晚 清晨 午间 红色 绿色 蓝色 黑色 白色 黄色 紫色 灰色"""

# Says what sort of thing its neighbour is. A note may add one, as in "the main branch" or "port 8200".
CLASSIFIERS = """port server service environment branch version language tool library framework package file
    directory command code message style format system database editor manager number city pet approach option
    mode date module company keyboard unit app tooling stack platform provider model time
    management indentation shift cluster instance region engine runner access
    端口 服务 服务器 环境 分支 版本 语言 工具 库 框架 文件 目录 命令 代码 信息 风格 格式 系统 数据库 编辑器 宠物
    方案 模式 日期 时间 模块 平台"""
